// The work that is measured, and who else can do it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "running.hpp"

namespace clcam::bench {

using test::HostFrame;

/// Does one frame's work.
using Work = std::function<void()>;

struct Step {
  std::string handler;
  test::Settings settings;
  FrameInfo out;
};

struct Peer {
  /// A library is compared with our C++ interface, and the others with our elements.
  enum class Kind { library, element, queued, ffmpeg };

  std::string name;
  Kind kind = Kind::library;
  std::string line{};  ///< Elements, or an FFmpeg filter graph for each pass, with | between them.
  std::function<Work(HostFrame& in, HostFrame& out)> prepare{};
};

struct Row {
  std::string name;
  FrameInfo in;
  std::vector<Step> steps;
  std::vector<Peer> peers;
  int inputs = 1;  ///< If there are several, all have the same picture, and there is one step.
};

/// On a GPU the peers that run on the CPU are left out, and the GL elements come in.
std::vector<Row> rows(Size size, bool gpu);

/// A noisy scene with edges, so that work which depends on the picture is realistic.
test::Picture scene(const FrameInfo& info);

/// A width that suits no vector comes with padded rows, as from a decoder.
test::Layout layout_for(const FrameInfo& info);

}  // namespace clcam::bench

// The ways of doing a row's work: our three interfaces, and the peers.
#pragma once

#include "element.hpp"
#include "rows.hpp"

namespace clcam::bench {

bool on_gpu();

/// The scene in each form that a contender reads.
struct Input {
  /// Whether elements get ordinary memory at every size, as from a source that ignores our pool.
  static inline bool is_never_pooled = false;

  Input(const FrameInfo& info, test::Layout layout);

  test::Layout layout;
  test::Picture picture;
  HostFrame host;
  test::Buffer buffer;  ///< In GStreamer's default layout.
};

/// What a row's contenders read and write. Inputs are slow to make, so rows share them.
struct Material {
  Material(const Row& row, test::Layout layout);

  std::shared_ptr<Input> in;
  HostFrame out;
};

/// A GPU's frames stay on the device, and are waited for after so many.
int frames_per_call();

Work through_cpp(const Row& row, const Material& material);
Work through_c(const Row& row, const Material& material);
/// From host memory, in the pool that the element proposes, to a mapped output. An empty line means
/// our elements, which all share a device. If `queued`, a frame is mapped only once the next ones
/// have gone in, as it is behind a queue element.
Work through_elements(const Row& row, const Material& material, std::string line = {},
                      bool queued = false);
/// FFmpeg is timed as a whole, less the time of a run that only loops the frame.
double ffmpeg_seconds(const Row& row, const Material& material, const std::string& graph);

}  // namespace clcam::bench

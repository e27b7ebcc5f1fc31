// The host side of cl_kernels/paint.h and upsample.h.
#pragma once

#include "handlers/operation.hpp"

namespace clcam {

/// What upsample.h needs to load the frame with all its chroma interpolated.
Defines input_defines(const FrameInfo& in);

/// A kernel that paints a whole output frame.
class Painter {
 public:
  struct Options {
    /// Chroma samples pass through on an axis that both frames halve. Right only if the kernel
    /// treats chroma linearly, and both frames have the same site on that axis.
    bool keep_chroma = false;
    /// The fewest rows that a work-item paints. More share their loads, but take longer to compile.
    int rows = 1;
  };

  /// Builds the kernel `name` of the file of that name.
  void build(const Setup& setup, const std::string& name, Defines defines, Options options);
  void build(const Setup& setup, const std::string& name, const Defines& defines) {
    build(setup, name, defines, Options());
  }

  /// The kernel's arguments are `arguments` and then the output.
  template <class... Arguments>
  void launch(Batch& batch, const Frame& out, const Arguments&... arguments) {
    batch.launch(kernel_, kernel_.blocks(out.info.samples(), block_), arguments..., writes(out));
  }

 private:
  Kernel kernel_;
  Size block_;
};

}  // namespace clcam

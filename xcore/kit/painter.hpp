// The host side of cl_kernels/kit/paint.h and upsample.h.
#pragma once

#include "graph/operation.hpp"

namespace clcam {

/// How halved chroma gets to full resolution and back.
enum class Chroma {
  interpolate,  ///< Both ways by its site.
  repeat,  ///< Repeated and then averaged, so that a kernel which changes nothing loses nothing.
  keep,    ///< Untouched on an axis that both frames halve alike. For linear kernels only.
};

/// Adds IN_FORMAT, IN_SITE_X and IN_SITE_Y, or the same with another prefix.
void define_frame(Defines& defines, const std::string& prefix, const FrameInfo& info);

/// A kernel that paints a whole output frame.
class Painter {
 public:
  struct Options {
    Chroma chroma = Chroma::interpolate;
    /// The fewest rows that a work-item paints. More share their loads, but take longer to compile.
    int rows = 1;
  };

  /// Builds the kernel `name` of a file of cl_kernels/.
  void build(const Setup& setup, std::string_view file, const char* name, Defines defines,
             Options options);
  void build(const Setup& setup, std::string_view file, const char* name, const Defines& defines) {
    build(setup, file, name, defines, Options());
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

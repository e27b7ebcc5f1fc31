// The host side of cl_kernels/kit/plane_filter.h.
#pragma once

#include "arithmetic.hpp"
#include "graph/operation.hpp"

namespace clcam {

class PlaneFilter {
 public:
  struct Options {
    int reach = 1;  ///< The furthest neighbour to either side.
    bool luma_only = false;
    Size block;  ///< The samples and rows that one step filters.
  };

  /// A run holds a whole pixel at the least.
  static int lanes(const Queue& queue) { return std::max(queue.tuning.lanes, 4); }

  /// The samples in a row of the widest plane.
  static int longest_row(const FrameInfo& info) {
    std::size_t bytes = 0;
    for (int p = 0; p < info.format->planes(); ++p) bytes = std::max(bytes, info.row_bytes(p));
    return static_cast<int>(bytes * 8 / info.format->sample_bits());
  }

  /// Builds the kernel `name` of a file of cl_kernels/. Returns all of its program's defines.
  Defines build(const Setup& setup, std::string_view file, const char* name, Defines defines,
                const Options& options) {
    const Format& format = *setup.in.format;
    block_ = options.block;
    extent_ = {longest_row(setup.in), 0};
    for (int p = 0; p < format.planes(); ++p)
      extent_.height += round_up(setup.in.rows(p), block_.height);
    defines.add("FORMAT", format)
        .add("SAMPLE_BITS", format.sample_bits())
        .add("HAS_CHROMA", format.model == Model::yuv ? 1 : 0)
        .add("LUMA_ONLY", options.luma_only ? 1 : 0)
        .add("REACH", options.reach)
        .add("RUN", block_.width)
        .add("BLOCK_ROWS", block_.height);
    kernel_.build(setup.queue, file, name, defines);
    return defines;
  }

  /// The kernel's arguments are `arguments`, the input and the output.
  template <class... Arguments>
  void launch(Batch& batch, const Frame& in, const Frame& out, const Arguments&... arguments) {
    batch.launch(kernel_, kernel_.blocks(extent_, block_), arguments..., reads(in), writes(out));
  }

 private:
  Kernel kernel_;
  Size block_;
  Size extent_;
};

}  // namespace clcam

#include "kit/coverer.hpp"

#include "graph/intermediate.hpp"

namespace clcam {

Coverage Coverer::nothing_of(const FrameInfo& info) {
  Size block = chroma_block(*info.format);
  // The rows that share a sample of chroma are those of one field.
  if (info.interlaced && block.height > 1) block.height *= 2;
  return {info.size(), block};
}

void Coverer::plan(const Setup& setup, const Coverage& coverage, const Config& config) {
  const auto& [queue, in, out] = setup;
  const bool has_cells = config.effect != CoverEffect::fill;
  colour_ = colour_codes(config.colour, rgb_to_codes(out));
  cell_side_ = config.cell_side;
  reads_cells_ = has_cells && !coverage.is_empty();

  const Size grid = has_cells
                        ? Size{divide_up(in.width, cell_side_), divide_up(in.height, cell_side_)}
                        : Size{1, 1};
  // With no matrix between them, the cells hold the input's own codes.
  ensure_frame(cells_, queue, {&format_named("RGBA_F32"), grid.width, grid.height});
  if (has_cells) {
    const Area cells = Area::of(Size{grid.width * cell_side_, grid.height * cell_side_});
    const Affine codes = in.format->colours() == 1 ? Affine::diagonal({1, 0, 0}) : Affine();
    averager_.plan(
        {queue, in, cells_.info},
        {{cells, Orientation::identity, whole(cells_.info)}, ScaleMethod::area, codes, {}});
  }
  painter_.build(setup, "kit/cover.cl", "cover", Defines().add("EFFECT", config.effect),
                 {.chroma = Chroma::keep});
  // Room for 16 spans in every row, so that moving regions allocate nothing.
  rows_.reserve(queue, 34UL * in.height * sizeof(cl_int));
  rows_.upload(queue, coverage.table());
}

void Coverer::enqueue(Batch& batch, const Frame& in, const Frame& out) {
  if (reads_cells_) averager_.enqueue(batch, in, cells_);
  const Plane& cells = cells_.planes[0];
  const cl_int4 grid{{cells_.info.width, cells_.info.height,
                      static_cast<cl_int>(cells.stride / sizeof(cl_float4)), cell_side_}};
  painter_.launch(batch, out, rows_, colour_, grid, reads(cells), reads(in));
}

}  // namespace clcam

#include "operations/denoise/mosaic_denoiser.hpp"

#include "arithmetic.hpp"
#include "graph/intermediate.hpp"
#include "kit/mosaic.hpp"

namespace clcam::denoise {

constexpr int leveller_items = 256;

void MosaicDenoiser::plan(const Setup& setup, const DenoiseParams& params) {
  const auto& [queue, in, out] = setup;
  // Up to 12 bits, the denoiser works in integers. No grey format has that depth, but a mosaic's
  // is laid out like one.
  const Colorimetry full{Range::full, Matrix::bt601};
  const FrameInfo luma{&format_named("rggb12le"), in.width, in.height, full};
  const FrameInfo cells =
      FrameInfo{&format_named("Y444_12LE"), divide_up(in.width, 2), divide_up(in.height, 2), full}
          .with_defaults();
  for (Frame* each : {&cells_, &clean_cells_}) ensure_frame(*each, queue, cells);
  for (Frame* each : {&luma_, &clean_luma_}) ensure_frame(*each, queue, luma);

  // A sensor's noise is white. What is left of it spreads to all three colours when the mosaic is
  // interpolated, so a little more is taken than from a picture.
  DenoiseParams own = params;
  own.noise = NoiseKind::automatic;
  own.strength *= 1.15;
  own.chroma_strength *= 1.2;
  luma_denoiser_.plan({queue, luma, luma}, own);
  own.sigma = -1;
  own.grain = 0;
  colour_denoiser_.plan({queue, cells, cells}, own);
  follows_levels_ = params.temporal > 0;

  const RedSite red = red_site(*in.format);
  Defines defines = Defines().add("CENTRE", red.x ^ red.y).add("MIRROR_EDGES", 1);
  levels_.resize(queue, sizeof(cl_float4));
  Defines for_levels = Defines(defines).add("IN_FORMAT", *in.format);
  leveller_memory_.plan(queue, 4 * leveller_items, 1, for_levels);
  leveller_.build(queue, "denoise/mosaic_levels.cl", "mosaic_levels", for_levels);
  splitter_.build({queue, in, cells}, "denoise/mosaic_cells.cl", "mosaic_cells", defines);
  defines.add("WORK_FORMAT", *cells.format);
  subtracter_.build({queue, in, luma}, "denoise/mosaic_luma.cl", "mosaic_luma", defines,
                    {.rows = 2});
  output_.build(setup, "denoise/mosaic_output.cl", "mosaic_output", defines);
}

void MosaicDenoiser::enqueue(Batch& batch, const Frame& in, const Frame& out) {
  const cl_float rate = std::exchange(has_levels_, follows_levels_) ? 0.02F : 1;
  batch.launch(leveller_, leveller_.groups(1, leveller_items), rate, levels_, leveller_memory_,
               reads(in));
  splitter_.launch(batch, cells_, levels_, reads(in));
  colour_denoiser_.clean(batch, cells_);
  colour_denoiser_.write(batch, cells_, clean_cells_, colour_denoiser_);
  subtracter_.launch(batch, luma_, levels_, reads(in), reads(clean_cells_));
  luma_denoiser_.clean(batch, luma_);
  luma_denoiser_.write(batch, luma_, clean_luma_, luma_denoiser_);
  // A kernel has room for the arguments of three frames, so these two go as the planes of one.
  const Frame lumas{{cells_.info.format, in.info.width, in.info.height},
                    {luma_.planes[0], clean_luma_.planes[0], clean_luma_.planes[0]}};
  output_.launch(batch, out, levels_, reads(in), reads(lumas));
}

void MosaicDenoiser::reset() {
  has_levels_ = false;
  colour_denoiser_.reset();
  luma_denoiser_.reset();
}

}  // namespace clcam::denoise

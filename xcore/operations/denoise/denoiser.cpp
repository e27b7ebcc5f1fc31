#include "operations/denoise/denoiser.hpp"

#include "kit/colour.hpp"

namespace clcam::denoise {
namespace {

/// From a frame's codes to luma and chroma in the units of layers. RGB becomes BT.601.
Affine to_layers(const FrameInfo& in) {
  constexpr double unit = UNIT;
  const double scale = unit / code_unit(in);
  const Affine scaling = Affine::diagonal({scale, scale, scale});
  if (in.format->model != Model::rgb) return scaling;
  const FrameInfo yuv{&format_named("Y444"), 1, 1, {Range::full, Matrix::bt601}};
  const double unscale = 1 / (255 * unit);
  return Affine::diagonal({unit, unit, unit}) * rgb_to_codes(yuv) *
         Affine::diagonal({unscale, unscale, unscale}) * scaling;
}

}  // namespace

void Denoiser::plan(const Setup& setup, const DenoiseParams& params, const Tuning& tuning) {
  Queue& queue = setup.queue;
  const Format& format = *setup.in.format;
  work_.params = params;
  if (work_.layers.plan(queue, {setup.in.samples(), format.colours(), format.chroma_shift_x,
                                format.chroma_shift_y, format.depth > 12})) {
    reset();
  }
  plan_buffers(queue);
  work_.tuning.upload(queue, std::vector{tuning});
  motion_tuning_ = {tuning.motion[0], tuning.motion[1], tuning.motion[2], tuning.motion[3]};

  plan_conversions(setup);
  work_.halver.plan(queue, work_.layers);
  if (!work_.is_fast()) work_.motion.plan(queue, work_.layers);
  meter_.plan(queue, work_);
  temporal_.plan(queue, work_, tuning);
  spatial_.plan(queue, work_);
}

void Denoiser::plan_buffers(Queue& queue) {
  const Layers& layers = work_.layers;
  for (DeviceBuffer* each : {&work_.frame, &work_.history, &work_.spare})
    each->resize(queue, layers.full_bytes());
  for (DeviceBuffer* each : {&work_.pictures, &work_.results, &work_.removed})
    each->resize(queue, layers.pyramid_bytes());
  for (DeviceBuffer* each : {&work_.luma, &work_.last_luma, &work_.notes})
    each->resize(queue, layers.luma_pyramid_bytes());
  work_.noise.resize(queue, most_components * sizeof(Noise));
}

void Denoiser::plan_conversions(const Setup& setup) {
  const DenoiseParams& params = work_.params;
  const Affine forward = to_layers(setup.in);
  Affine back = forward.inverse();
  for (auto& row : back.rows) row[3] = 0;
  const auto share = [&params](double strength) { return strength > 0 ? 1 - params.grain : 0; };
  const double chroma = share(params.chroma_strength);
  back = back * Affine::diagonal({share(params.strength), chroma, chroma});
  to_layers_ = forward.argument();
  matrices_.upload(setup.queue, std::vector{to_layers_, back.argument()});

  const Format& format = *setup.in.format;
  const Defines defines = work_.layers.defines().add("FACTORS", forward.used_factors());
  input_.build(setup.queue, "denoise/input.cl", "denoise_input",
               Defines(defines).add("IN_FORMAT", format).add("FAST", work_.is_fast() ? 1 : 0));
  // RGB clips in each component, which luma does not show. Floats do not clip.
  const bool clips_luma = format.model != Model::rgb && !format.is_float();
  output_.build(
      setup, "denoise/output.cl", "denoise_output",
      Defines(defines).add("UNDOES_CLIPPING", clips_luma ? 1 : 0).add("FIELD", setup.in.field),
      {.chroma = Chroma::keep});
}

void Denoiser::split(Batch& batch, const Frame& in, bool blends) {
  const Layers& layers = work_.layers;
  const int chroma_rows = layers.shape().sub_x * layers.size(1, 1).height;
  const Size extent{layers.size(1).width, layers.size(1).height + chroma_rows};
  batch.launch(input_, input_.blocks(extent, {batch.queue().info.lanes, 1}), layers.table(),
               to_layers_, blends ? 1 : 0, reads(in), work_.frame, work_.luma, work_.history,
               work_.spare, work_.pictures);
}

void Denoiser::clean(Batch& batch, const Frame& in) {
  // Until all is enqueued, a failure would leave the state half updated.
  const bool knew_noise = std::exchange(knows_noise_, false);
  const bool remembers = work_.params.temporal > 0;
  const bool blends = std::exchange(has_history_, false) && remembers;
  if (!knew_noise) work_.noise.clear(batch.queue());
  if (!blends) {
    work_.removed.clear(batch.queue());
    work_.motion.reset();
  }

  std::swap(work_.luma, work_.last_luma);
  split(batch, in, blends);
  // The cells of chroma's coarsest level need their brightness.
  const int last_grid = std::max(MOST_LEVELS + 1, MotionSearch::coarsest_grid(work_.layers));
  work_.halver.enqueue(batch, work_.layers, work_.luma, 1, work_.luma, last_grid, 1);
  if (blends && !work_.is_fast()) {
    // The history has less noise than the last frame, which matters on the finest grid alone.
    work_.motion.enqueue(batch, work_.layers, motion_tuning_, {work_.frame, work_.luma},
                         {work_.history, work_.last_luma});
    temporal_.subtract(batch, work_);
  }
  meter_.enqueue(batch, work_, blends);
  if (blends) {
    temporal_.blend(batch, work_);
  } else {
    std::swap(work_.frame, work_.history);
  }
  spatial_.enqueue(batch, work_);
  knows_noise_ = true;
  has_history_ = remembers;
}

const DeviceBuffer& Denoiser::clean_luma() const {
  return work_.params.quality == Quality::best ? work_.frame : work_.spare;
}

void Denoiser::write(Batch& batch, const Frame& in, const Frame& out, const Denoiser& other) {
  output_.launch(batch, out, matrices_, work_.tuning, work_.noise,
                 cl_float2{{work_.gain(false), work_.gain(true)}}, work_.layers.table(),
                 clean_luma(), work_.spare, other.work_.layers.table(), other.clean_luma(),
                 other.work_.spare, reads(in));
}

ResultValue Denoiser::measured_sigma() const {
  return {.buffer = &work_.noise, .offset = offsetof(Noise, sigma), .count = 1};
}

}  // namespace clcam::denoise

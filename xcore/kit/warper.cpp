#include "kit/warper.hpp"

#include "kit/warp_view.h"

namespace clcam {
namespace {

View make_view(const Warper::Config& config) {
  View view{};
  view.matrix = config.matrix.argument();
  view.source_border = view.border = config.border;
  if (config.letterbox) {
    const Rect& to = config.letterbox->picture;
    const Area& from = config.letterbox->source;
    view.picture = floats(to.x, to.y, to.x + to.width, to.y + to.height);
    view.source = floats(from.x, from.y, from.x + from.width - 1, from.y + from.height - 1);
  }
  std::ranges::copy(config.lens.intrinsics, std::begin(view.intrinsics.s));
  std::ranges::copy(config.lens.k, view.k);
  const Affine tilt = config.lens.tilt();
  for (int i = 0; i < 9; ++i) {
    view.tilt[i] = static_cast<float>(tilt.rows.at(i / 3).at(i % 3));
    view.homography[i] = static_cast<float>(config.homography.rows.at(i / 3).at(i % 3));
  }
  if (config.lens.model != LensModel::none) {
    view.field_of_view = static_cast<float>(config.lens.field_of_view());
  }
  return view;
}

}  // namespace

bool Warper::has_sampler(const Setup& setup) {
  // The embedded profile does not define linear filtering of floats.
  if (setup.in.format->is_float() &&
      setup.queue.runtime.device.getInfo<CL_DEVICE_PROFILE>() != "FULL_PROFILE") {
    return false;
  }
  // A sampler mixes colours without regard to alpha.
  return setup.in.field == Field::both && !weighs_alpha(setup.in, setup.out) &&
         ImageCopier::is_supported(setup.queue, setup.in.size(), *setup.in.format);
}

void Warper::plan(const Setup& setup, const Config& config, Defines defines) {
  if (config.filter == WarpFilter::sampler && has_sampler(setup)) {
    // The image holds the frame's own components, from 0 to 1.
    const double scale = 1 / setup.in.format->full_scale();
    Affine normalise = Affine::diagonal({scale, scale, scale});
    normalise.alpha_factor = scale;
    if (!image_) image_.emplace();
    image_->plan(setup, normalise, *setup.in.format, Chroma::interpolate);
    defines.add("USES_IMAGE", 1);
  } else {
    image_.reset();
  }
  define_frame(defines, "IN", setup.in);
  define_frame(defines, "OUT", setup.out);
  defines.add("LENS", config.lens.model)
      .add("TILTED", config.lens.is_tilted() ? 1 : 0)
      .add("FILTER", config.filter)
      .add("WEIGHS_ALPHA",
           weighs_alpha(setup.in, setup.out) && config.filter != WarpFilter::nearest ? 1 : 0)
      .add("ADDRESS", config.address)
      .add("LETTERBOX", config.letterbox ? 1 : 0)
      .add("FACTORS", config.matrix.used_factors());
  kernel_.build(setup.queue, "kit/warp.cl", "warp", defines);
  view_.upload(setup.queue, std::vector{make_view(config)});
}

void Warper::enqueue(Batch& batch, const Frame& in, const Frame& out) {
  const LaunchRange grid = kernel_.blocks(out.info.size(), {2 * batch.queue().info.lanes, 1});
  if (image_) {
    batch.launch(kernel_, grid, view_, image_->enqueue(batch, in), writes(out));
  } else {
    batch.launch(kernel_, grid, view_, reads(in), writes(out));
  }
}

}  // namespace clcam

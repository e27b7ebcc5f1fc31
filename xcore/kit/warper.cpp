#include "kit/warper.hpp"

#include <cmath>

#include "arithmetic.hpp"
#include "kit/warp_view.h"

namespace clcam {
namespace {

/// Interpolation hides aliasing while samples lie no more than this many input pixels apart.
constexpr double widest_spacing = 1.5;

/// The samples across and down for an output pixel, or none if it does not show the input.
std::optional<Size> samples_at(const Warper::Config& config, Size in, Point at) {
  const auto here = config.sight.to_input(at);
  const bool repeats = config.address >= AddressMode::repeat;
  if (!here ||
      (!repeats && (here->x < -1 || here->y < -1 || here->x > in.width || here->y > in.height)))
    return std::nullopt;
  const auto towards = [&](Point next) {
    const Point there = config.sight.to_input(next).value_or(*here);
    const double samples =
        std::ceil(std::hypot(there.x - here->x, there.y - here->y) / widest_spacing - 0.01);
    return static_cast<int>(std::clamp<double>(samples, 1, MOST_SAMPLES));
  };
  return Size{towards({at.x + 1, at.y}), towards({at.x, at.y + 1})};
}

/// Returns whether any zone needs more than one sample.
bool count_samples(const Setup& setup, const Warper::Config& config, View& view) {
  const Size out = setup.out.size();
  // The blocks of every device then lie in one zone each.
  view.zone_width = round_up(divide_up<int>(out.width, VIEW_ZONES), 32);
  view.zone_height = round_up(divide_up<int>(out.height, VIEW_ZONES), 2);
  if (!config.anti_aliases || config.filter == WarpFilter::nearest) return false;
  for (int i = 0; i < VIEW_ZONES * VIEW_ZONES; ++i) {
    const Rect zone =
        intersection({i % VIEW_ZONES * view.zone_width, i / VIEW_ZONES * view.zone_height,
                      view.zone_width, view.zone_height},
                     whole(setup.out));
    if (zone.width == 0) continue;
    // Its middle speaks for it, or else a corner that shows the input.
    for (const auto& [x, y] : {Point{0.5, 0.5}, {0, 0}, {1, 0}, {0, 1}, {1, 1}}) {
      const auto count = samples_at(
          config, setup.in.size(), {zone.x + x * (zone.width - 1), zone.y + y * (zone.height - 1)});
      if (!count) continue;
      view.samples[i] = count->width - 1 + (count->height - 1) * MOST_SAMPLES;
      break;
    }
  }
  return std::ranges::any_of(view.samples, [](int more) { return more > 0; });
}

View make_view(const Warper::Config& config, Size in) {
  const Sight& sight = config.sight;
  View view{};
  view.source = floats(0, 0, in.width - 1, in.height - 1);
  std::ranges::copy(sight.angles, std::begin(view.angles.s));
  view.matrix = config.matrix.argument();
  view.source_border = view.border = config.border;
  if (config.letterbox) {
    const Rect& to = config.letterbox->picture;
    const Area& from = config.letterbox->source;
    view.picture = floats(to.x, to.y, to.x + to.width, to.y + to.height);
    view.source = floats(from.x, from.y, from.x + from.width - 1, from.y + from.height - 1);
  }
  std::ranges::copy(sight.lens.intrinsics, std::begin(view.intrinsics.s));
  std::ranges::copy(sight.lens.k, view.k);
  const Affine tilt = sight.lens.tilt();
  for (int i = 0; i < 9; ++i) {
    view.tilt[i] = static_cast<float>(tilt.rows.at(i / 3).at(i % 3));
    view.homography[i] = static_cast<float>(sight.homography.rows.at(i / 3).at(i % 3));
  }
  view.field_of_view = static_cast<float>(sight.field);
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
  block_ = describe(setup, config, view_, defines);
  kernel_.build(setup.queue, "kit/warp.cl", "warp", defines);
}

Size Warper::describe(const Setup& setup, const Config& config, DeviceBuffer& view,
                      Defines& defines) {
  View values = make_view(config, setup.in.size());
  define_frame(defines, "IN", setup.in);
  define_frame(defines, "OUT", setup.out);
  const DeviceInfo& device = setup.queue.info;
  // Other ways are as quick to trace as to interpolate.
  const bool is_long = config.sight.lens.model == LensModel::fisheye ||
                       config.sight.projection != Projection::rectilinear;
  const bool plots = device.serial && is_long && config.filter != WarpFilter::nearest;
  const Size block{2 * device.lanes, plots ? 16 : 1};
  defines.add("TRACED_ROWS", block.height)
      .add("PROJECTION", config.sight.projection)
      .add("LENS", config.sight.lens.model)
      .add("TILTED", config.sight.lens.is_tilted() ? 1 : 0)
      .add("FILTER", config.filter)
      .add("SUPERSAMPLES", count_samples(setup, config, values) ? 1 : 0)
      .add("WEIGHS_ALPHA",
           weighs_alpha(setup.in, setup.out) && config.filter != WarpFilter::nearest ? 1 : 0)
      .add("ADDRESS", config.address)
      .add("SHARP_EDGES", config.has_sharp_edges ? 1 : 0)
      .add("LETTERBOX", config.letterbox ? 1 : 0)
      .add("FACTORS", config.matrix.used_factors());
  view.upload(setup.queue, std::vector{values});
  return block;
}

void Warper::enqueue(Batch& batch, const Frame& in, const Frame& out) {
  const LaunchRange grid = kernel_.blocks(out.info.size(), block_);
  if (image_) {
    batch.launch(kernel_, grid, view_, image_->enqueue(batch, in), writes(out));
  } else {
    batch.launch(kernel_, grid, view_, reads(in), writes(out));
  }
}

}  // namespace clcam

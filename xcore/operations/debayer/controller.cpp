#include "operations/debayer/controller.hpp"

#include <cmath>

#include "kit/colour.hpp"

namespace clcam::debayer {
namespace {

// An ordinary colour sensor behind an infrared filter, for when no tuning file describes one.

/// Its colour filters overlap, so that without a matrix every colour is pale.
constexpr std::array usual_matrix{1.55, -0.42, -0.13, -0.27, 1.52, -0.25, -0.02, -0.53, 1.55};

const ByTemperature<std::array<double, 2>>& usual_greys() {
  static const ByTemperature<std::array<double, 2>> greys{
      {2000, {1.15, 0.26}}, {2850, {0.88, 0.38}}, {4000, {0.67, 0.51}},
      {5000, {0.57, 0.61}}, {6500, {0.49, 0.71}}, {10000, {0.41, 0.85}}};
  return greys;
}

constexpr Lights usual_lights{.coolness = -0.15F,
                              .coolness_spread = 0.5F,
                              .greenness = 0.48F,
                              .greenness_spread = 0.2F,
                              .greenness_slope = 0,
                              .balanced = 1};

double coolness_of(const std::array<double, 2>& grey) { return std::log(grey[1] / grey[0]) / 2; }
double greenness_of(const std::array<double, 2>& grey) { return -std::log(grey[0] * grey[1]) / 2; }

/// A narrow band along the line between the warmest and the coolest grey.
Lights lights_of(const ByTemperature<std::array<double, 2>>& greys) {
  if (greys.size() < 2) return usual_lights;
  const auto& warm = greys.begin()->second;
  const auto& cool = greys.rbegin()->second;
  const double span = std::max(coolness_of(cool) - coolness_of(warm), 0.2);
  return {.coolness = static_cast<float>((coolness_of(warm) + coolness_of(cool)) / 2),
          .coolness_spread = static_cast<float>(0.6 * span),
          .greenness = static_cast<float>((greenness_of(warm) + greenness_of(cool)) / 2),
          .greenness_spread = 0.12F,
          .greenness_slope = static_cast<float>((greenness_of(cool) - greenness_of(warm)) / span),
          .balanced = 0};
}

template <class T>
Steps steps_of(const std::map<double, T>& table) {
  Steps steps{};
  for (const auto& [key, value] : table) steps.at[steps.count++] = static_cast<float>(key);
  return steps;
}

Automation automation_for(const DebayerParams& params, const Format& format) {
  const SensorTuning& sensor = params.sensor();
  Automation automation{};
  if (params.color_matrix.empty()) {
    automation.matrix_temperatures = steps_of(sensor.matrices);
    std::ranges::transform(sensor.matrices, automation.matrices,
                           [](const auto& each) { return Affine::linear(each.second).argument(); });
  }
  if (params.shading()) automation.shading_temperatures = steps_of(params.shading()->sets);
  std::map<double, float> temperatures;
  for (const auto& [temperature, grey] : sensor.greys.size() < 2 ? usual_greys() : sensor.greys)
    temperatures[coolness_of(grey)] = static_cast<float>(temperature);
  automation.coolnesses = steps_of(temperatures);
  std::ranges::transform(temperatures, automation.temperatures,
                         [](const auto& each) { return each.second; });
  automation.lights = lights_of(sensor.greys);
  automation.finds_black = params.black(format) ? 0 : 1;
  automation.finds_balance = params.balance() == WhiteBalance::automatic ? 1 : 0;
  automation.finds_exposure = params.finds_exposure() ? 1 : 0;
  return automation;
}

Controls given_controls(const DebayerParams& params, const Format& format) {
  Controls controls{};
  const double white = params.white_level > 0 ? params.white_level : params.top_code(format);
  const auto black = params.black(format).value_or(std::array<double, 4>{});
  for (int site = 0; site < 4; ++site) {
    if (white <= black.at(site)) {
      fail(Errc::invalid_argument, "black-level (", black.at(site), ") must be below white-level (",
           white, ')');
    }
    controls.black.s[site] = static_cast<float>(black.at(site));
    controls.scale.s[site] = static_cast<float>(1 / (white - black.at(site)));
  }
  const bool is_manual = params.balance() == WhiteBalance::manual && !params.gains.empty();
  const std::vector<double> gains = is_manual ? params.gains : std::vector<double>{1, 1, 1};
  controls.balance = floats(gains[0], gains[1], gains[2], std::min(std::ranges::min(gains), 1.0));
  controls.red_gain = static_cast<float>(gains[0] / gains[1]);
  controls.blue_gain = static_cast<float>(gains[2] / gains[1]);
  const Affine matrix = !params.color_matrix.empty() ? Affine::linear(params.color_matrix)
                        : params.develops()          ? Affine::linear(usual_matrix)
                                                     : Affine();
  controls.correction = matrix.argument();
  controls.stops = static_cast<float>(params.exposure);
  controls.exposure = std::exp2(controls.stops);
  return controls;
}

}  // namespace

void Controller::plan(const Setup& setup, const DebayerParams& params, const Defines& mosaic) {
  Queue& queue = setup.queue;
  const Format& format = *setup.in.format;
  planned_ = given_controls(params, format);
  given_.upload(queue, std::vector{planned_});
  corrects_ = params.develops() || params.finds_exposure() || params.exposure != 0 ||
              !params.color_matrix.empty();
  is_automatic_ =
      params.develops() || params.finds_exposure() || params.balance() == WhiteBalance::automatic;
  if (!is_automatic_) return;

  automation_.upload(queue, std::vector{automation_for(params, format)});
  samples_.resize(queue, sizeof(float) * METER_PLANES * METER_SAMPLES);
  history_.resize(queue, sizeof(ControlHistory));
  if (found_.resize(queue, sizeof(Controls))) found_.clear(queue);
  meter_.build(queue, "debayer/meter.cl", "meter", Defines(mosaic).add("IN_FORMAT", format));
  Defines defines;
  control_memory_.plan(queue, 4 * CONTROL_ITEMS, 1, defines);
  control_.build(queue, "debayer/control.cl", "control", defines);
}

const DeviceBuffer& Controller::enqueue(Batch& batch, const Frame& in,
                                        const ShadingTable& shading) {
  if (!is_automatic_) return given_;
  // The shading depends on the light, and the light is measured through the shading. A stream uses
  // the last frame's, and its first frame is measured twice.
  const bool is_first = !std::exchange(has_history_, true);
  for (int left = is_first && shading.shape.s[2] > 1 ? 2 : 1; left > 0; --left) {
    if (is_first) history_.clear(batch.queue());
    batch.launch(meter_, meter_.blocks({METER_SIDE, METER_SIDE}, {1, 1}), given_,
                 is_first && left == 2 ? given_ : found_, shading.gains, shading.places,
                 shading.shape, samples_, reads(in));
    batch.launch(control_, control_.groups(1, CONTROL_ITEMS), automation_, given_, samples_,
                 history_, found_, control_memory_);
  }
  return found_;
}

ResultValue Controller::result(float Controls::*member) const {
  if (!is_automatic_) return {.known = {planned_.*member}};
  const auto offset = reinterpret_cast<const std::byte*>(&(planned_.*member)) -
                      reinterpret_cast<const std::byte*>(&planned_);
  return {.buffer = &found_, .offset = static_cast<std::size_t>(offset), .count = 1};
}

}  // namespace clcam::debayer

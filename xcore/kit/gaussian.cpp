#include "kit/gaussian.hpp"

#include <cmath>
#include <numbers>

namespace clcam {
namespace {

constexpr double most_narrow_sigma = most_reach / 3.0;
constexpr int block_rows = 4;
/// With coarse rows this far apart, what aliases is a few ten-thousandths of the detail.
constexpr double steps_per_sigma = 0.75;

/// Where a filter is cut off, with less than a ten-thousandth of its weight beyond.
int reach_of(double sigma) { return static_cast<int>(std::ceil(4 * sigma)); }

GaussianPlan lay_out(const Setup& setup, double sigma, bool luma_only) {
  const FrameInfo& in = setup.in;
  GaussianPlan plan{};
  plan.step = std::max(static_cast<int>(steps_per_sigma * sigma), 2);
  plan.reach_along = reach_of(sigma);
  plan.reach_down = reach_of(sigma / std::numbers::sqrt2);
  plan.rows_above = divide_up(plan.reach_down, plan.step);
  const int chunk = 4 * PlaneFilter::lanes(setup.queue);
  plan.margin = round_up(4 * plan.reach_along, chunk);
  plan.pitch = round_up(PlaneFilter::longest_row(in), chunk) + 2 * plan.margin;
  const bool has_alpha_plane = in.format->component[3].plane > 0;
  const int colours = in.format->planes() - (has_alpha_plane ? 1 : 0);
  const int planes = luma_only && in.format->model == Model::yuv ? 1 : colours;
  for (int p = 0; p < 3; ++p) {
    const int rows = plan.rows_above + (in.rows(p) + block_rows + plan.reach_down) / plan.step + 1;
    plan.first_row[p + 1] = plan.first_row[p] + (p < planes ? rows : 0);
  }
  return plan;
}

}  // namespace

void Gaussian::plan(const Setup& setup, const Config& config) {
  is_wide_ = config.sigma > most_narrow_sigma;
  if (is_wide_) return plan_wide(setup, config);
  narrow_.plan(setup, {.kernel = Convolution::outer_product(gaussian(config.sigma, 0), config.gain),
                       .centre = config.centre,
                       .bias = config.bias,
                       .luma_only = config.luma_only,
                       .any_size = true});
}

void Gaussian::plan_wide(const Setup& setup, const Config& config) {
  Queue& queue = setup.queue;
  const Defines defines = expand_.build(setup, "kit/gaussian.cl", "gaussian", {},
                                        {.reach = 0,
                                         .luma_only = config.luma_only,
                                         .block = {PlaneFilter::lanes(queue), block_rows}});
  shrink_.build(queue, "kit/gaussian.cl", "gaussian_shrink", defines);
  pad_.build(queue, "kit/gaussian.cl", "gaussian_pad", defines);
  along_.build(queue, "kit/gaussian.cl", "gaussian_along", defines);

  plan_ = lay_out(setup, config.sigma, config.luma_only);
  plan_.gain = static_cast<float>(config.gain);
  plan_.centre = static_cast<float>(config.centre);
  std::ranges::copy(biases(setup.in, config.bias, config.gain + config.centre), plan_.bias);

  // Room for the widest blur of each step, so that animating sigma allocates once.
  std::size_t floats = 0;
  for (int step = 2; step <= steps_per_sigma * most_sigma; ++step) {
    const GaussianPlan plan = lay_out(setup, (step + 0.999999) / steps_per_sigma, config.luma_only);
    floats = std::max(floats, static_cast<std::size_t>(plan.pitch) * plan.first_row[3]);
  }
  floats = std::max(floats, static_cast<std::size_t>(plan_.pitch) * plan_.first_row[3]);
  shrunk_.reserve(queue, floats * sizeof(float));
  blurred_.reserve(queue, floats * sizeof(float));
  weights_.reserve(queue, 2 * sizeof(float) * (reach_of(most_sigma) + block_rows));

  std::vector<float> weights;
  for (const double sigma : {config.sigma, config.sigma / std::numbers::sqrt2}) {
    const std::vector<double> line = gaussian(sigma, reach_of(sigma));
    weights.insert(weights.end(), line.begin() + reach_of(sigma), line.end());
  }
  weights.resize(weights.size() + block_rows);
  weights_.upload(queue, std::move(weights));
}

void Gaussian::enqueue(Batch& batch, const Frame& in, const Frame& out) {
  if (!is_wide_) return narrow_.enqueue(batch, in, out);
  const Size run{PlaneFilter::lanes(batch.queue()), 1};
  const Size coarse{PlaneFilter::longest_row(in.info), plan_.first_row[3]};
  batch.launch(shrink_, shrink_.blocks(coarse, run), plan_, weights_, shrunk_, reads(in));
  batch.launch(pad_, pad_.blocks({plan_.margin, coarse.height}, {1, 1}), plan_, shrunk_, reads(in));
  batch.launch(along_, along_.blocks(coarse, run), plan_, weights_, shrunk_, blurred_, reads(in));
  expand_.launch(batch, in, out, plan_, weights_, blurred_);
}

}  // namespace clcam

// Colour look-up tables.
#include "graph/describe.hpp"
#include "kit/colour.hpp"
#include "kit/painter.hpp"
#include "lut/table.h"
#include "operations/lut/cube.hpp"

namespace clcam {
namespace {

enum class Interpolation { tetrahedral, trilinear };

struct LutParams : Params {
  std::shared_ptr<const Cube> cube;
  Interpolation interpolation = Interpolation::tetrahedral;

  [[nodiscard]] bool is_idle(const FrameInfo& /*in*/) const override { return !cube; }
};

std::shared_ptr<const Cube> load_cube(const std::string& path) {
  constexpr std::size_t most_bytes = 1 << 30;
  if (path.empty()) return nullptr;
  const std::string contents = read_file(path, most_bytes);
  try {
    return std::make_shared<const Cube>(parse_cube(contents));
  } catch (const Error& error) {
    fail(error.code(), path, ", ", error.what());
  }
}

/// From a table's domain to positions among its points.
Affine to_position(const Cube::Table& table) {
  if (table.size == 0) return {};
  Vector3 factors;
  Vector3 offsets;
  for (int c = 0; c < 3; ++c) {
    factors.at(c) = (table.size - 1) / (table.high.at(c) - table.low.at(c));
    offsets.at(c) = -table.low.at(c) * factors.at(c);
  }
  return Affine::diagonal(factors, offsets);
}

/// Resolve's video range puts black at 64 and white at 940 of 1023.
Affine video_range(bool used) {
  constexpr double span = 876 / 1023.0;
  constexpr double black = 64 / 1023.0;
  return used ? Affine::diagonal({span, span, span}, {black, black, black}) : Affine();
}

class Lut final : public Filter<LutParams> {
 public:
  void plan(const Setup& setup) override {
    Queue& queue = setup.queue;
    static const auto none = std::make_shared<const Cube>();
    const auto cube = params.cube ? params.cube : none;
    if (cube != uploaded_) {
      const auto entries = std::as_bytes(std::span(cube->entries));
      table_.reserve(queue, sizeof(LutHeader) + entries.size());
      if (!entries.empty()) table_.upload(queue, entries, cube, sizeof(LutHeader));
      uploaded_ = cube;
    }
    const Affine first =
        to_position(cube->curves) * video_range(cube->video_range_in) * codes_to_rgb(setup.in);
    const Affine last = rgb_to_codes(setup.out) * video_range(cube->video_range_out).inverse();
    table_.upload(queue, std::vector{LutHeader{first.argument(),
                                               to_position(cube->cube).argument(),
                                               last.argument(),
                                               cube->curves.size,
                                               cube->cube.size,
                                               {}}});
    painter_.build(
        setup, "lut/lut.cl", "lut",
        Defines().add("TRILINEAR", params.interpolation).add("FACTORS", first.used_factors()),
        {.chroma = Chroma::repeat});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    painter_.launch(batch, out, table_, reads(in));
  }

 private:
  std::shared_ptr<const Cube> uploaded_;
  DeviceBuffer table_;
  Painter painter_;
};

}  // namespace

HandlerType describe_lut() {
  using P = LutParams;
  return Describe<Lut>("lut", "Applies a 1D or 3D colour look-up table")
      .text("location", &P::cube, load_cube, "A .cube file, read whenever this is set")
      .choice("interpolation", &P::interpolation, {"tetrahedral", "trilinear"},
              "Between the points of a 3D table");
}

}  // namespace clcam

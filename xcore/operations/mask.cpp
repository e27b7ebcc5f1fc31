// Privacy masks.
#include "graph/describe.hpp"
#include "kit/coverer.hpp"
#include "kit/regions.hpp"

namespace clcam {
namespace {

using Polygon = std::vector<Point>;

struct MaskParams : Params {
  std::vector<Polygon> regions;
  bool has_roi_types = false;
  std::vector<Region> detections;
  CoverEffect effect = CoverEffect::fill;
  std::uint32_t color = 0xff000000;
  int size = 32;
  bool invert = false;
  bool cover_all = false;

  [[nodiscard]] bool is_idle(const FrameInfo& /*in*/) const override {
    return regions.empty() && !has_roi_types && detections.empty() && !invert && !cover_all;
  }
};

Polygon as_polygon(const std::vector<double>& row) {
  if (row.size() < 4 || row.size() % 2 != 0)
    fail(Errc::invalid_argument, "a region needs the x and y of two or more points, not ",
         row.size(), " numbers");
  // Pixels or per cent, typed by mistake, would lie outside the picture and hide nothing.
  for (const double number : row) {
    if (number < 0 || number > 1)
      fail(Errc::invalid_argument, "points go from 0 to 1 across the picture, so ", number,
           " lies outside");
  }
  if (row.size() == 4) {
    if (row[0] == row[2] || row[1] == row[3])
      fail(Errc::invalid_argument,
           "a rectangle is empty; give two opposite corners, not a corner and a size");
    return {{row[0], row[1]}, {row[2], row[1]}, {row[2], row[3]}, {row[0], row[3]}};
  }
  Polygon polygon;
  for (std::size_t i = 0; i < row.size(); i += 2) polygon.push_back({row[i], row[i + 1]});
  const auto is_off_line = [&polygon](std::size_t i, Point c) {
    const Point a = polygon[i];
    const Point b = polygon[i + 1];
    return std::abs((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)) > 1e-9;
  };
  for (std::size_t i = 0; i + 2 < polygon.size(); ++i) {
    if (is_off_line(i, polygon[i + 2]) || is_off_line(i, polygon.front())) return polygon;
  }
  fail(Errc::invalid_argument, "a polygon is empty, since its points lie on one line");
}

/// Rectangles with a comma between them would be read as one polygon, which hides far less.
NumberRows read_regions(std::string_view written) {
  for (const std::string_view region : split(written, ";\n])")) {
    const auto pieces = split(region, ",");
    if (pieces.size() > 1 &&
        std::ranges::any_of(pieces, [](auto piece) { return split(piece, " \t\r[(").size() > 2; }))
      fail(Errc::invalid_argument, "a semicolon goes between regions, not a comma");
  }
  return parse_rows(written);
}

std::vector<Polygon> as_polygons(const NumberRows& rows) {
  std::vector<Polygon> polygons(rows.size());
  std::ranges::transform(rows, polygons.begin(), as_polygon);
  return polygons;
}

/// How far the graph's own filters may have spread a pixel before it comes here.
double spread_of(const Ports& ports) {
  const InputPort& in = ports.inputs.front();
  const double chroma = ports.is_rounded_again ? 8 : 0;
  return chroma +
         (in.scaled_from ? 4 * std::max(1.0 * in.info.width / in.scaled_from->width, 1.0) : 0);
}

class Mask final : public OperationWith<MaskParams> {
 public:
  void plan(Queue& queue, const Ports& ports) override {
    const InputPort& in = ports.inputs.front();
    Coverage coverage = Coverer::nothing_of(in.info);
    Coverer::Config config{params.effect, params.color, params.size};
    if (params.cover_all) {
      config.effect = CoverEffect::fill;
    } else {
      add_shapes(coverage, in, spread_of(ports));
    }
    if (params.invert || params.cover_all) coverage.invert();
    coverer_.plan({queue, in.info, ports.output}, coverage, config);
  }

  void enqueue(Batch& batch, const Call& call) override {
    coverer_.enqueue(batch, call.input(), call.output);
  }

 private:
  void add_shapes(Coverage& coverage, const InputPort& in, double margin) const {
    const Area picture = area_in(in, Area::of(in.scaled_from.value_or(in.info.size())));
    for (Polygon polygon : params.regions) {
      for (Point& point : polygon)
        point = {picture.x + point.x * picture.width, picture.y + point.y * picture.height};
      coverage.add(polygon, margin);
    }
    for (const Region& region : params.detections) coverage.add(area_in(in, region.area), margin);
  }

  Coverer coverer_;
};

}  // namespace

HandlerType describe_mask() {
  using P = MaskParams;
  using Role = Parameter::Role;
  return Describe<Mask>("mask", "Hides fixed regions and detected ones",
                        {.joins_fields = true, .fails_closed = true})
      .numbers("regions", &P::regions, as_polygons,
               "\"x y x y ...; ...\", from 0 to 1. Two points are a rectangle's corners, and more "
               "a polygon's",
               read_regions)
      .text("roi-types", &P::has_roi_types, names_a_type,
            "The types of region meta to cover, such as \"face,plate\", or * for all")
      .in_role(Role::region_types)
      .choice("effect", &P::effect, {"fill", "pixelate", "blur"},
              "Only fill leaves nothing of a region")
      .color("color", &P::color,
             "Of the fill, as 0xAARRGGBB. It replaces the pixels, whatever its alpha")
      .number("size", &P::size, 2, 1024, "The side of the squares that pixelate and blur average")
      .flag("invert", &P::invert, "Cover everything but the regions")
      .numbers("detections", &P::detections, as_regions,
               "Further regions, as rows of \"x y width height\" in pixels")
      .in_role(Role::regions)
      .flag("cover-all", &P::cover_all, "Fill the whole frame")
      .in_role(Role::refusal);
}

}  // namespace clcam

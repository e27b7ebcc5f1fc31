// Mosaics and pictures in pictures, with the parameters of GStreamer's compositor.
#include <cmath>

#include "arithmetic.hpp"
#include "graph/describe.hpp"
#include "kit/blender.hpp"
#include "kit/filler.hpp"
#include "kit/regions.hpp"

namespace clcam {
namespace {

enum class Background { checker, black, white, transparent };
enum class Layout { manual, grid };
enum class Sizing { none, keep_aspect_ratio };

constexpr int most_inputs = 256;
/// For places and sizes. A layer may be far larger than the part of it that is shown.
constexpr int farthest = 1 << 20;
constexpr int no_input = -1;

struct CompositorParams : Params {
  Background background = Background::checker;
  Layout layout = Layout::manual;
  ScaleMethod method = ScaleMethod::bilinear2;
  bool zero_size_is_unscaled = true;
  int max_threads = 0;
  std::vector<int> inputs;
  PerInput<int> xpos;
  PerInput<int> ypos;
  PerInput<int> width{-1};
  PerInput<int> height{-1};
  PerInput<double> alpha{1};
  PerInput<BlendOperator> blend_operator{BlendOperator::over};
  PerInput<Sizing> sizing;
  PerInput<int> crop_left;
  PerInput<int> crop_right;
  PerInput<int> crop_top;
  PerInput<int> crop_bottom;
  PerInput<int> mask_for{no_input};

  [[nodiscard]] bool is_mask(int number) const { return mask_for[number] != no_input; }

  /// The part of an input that its crops leave. It may be empty.
  [[nodiscard]] Area source_of(const InputPort& port) const {
    const auto [x, y, across, down] = port.visible();
    const int n = port.number;
    return {x + crop_left[n], y + crop_top[n], across - crop_left[n] - crop_right[n],
            down - crop_top[n] - crop_bottom[n]};
  }

  /// Where the manual layout puts an input, among pixels of the given aspect.
  [[nodiscard]] Rect place_of(const InputPort& port, double pixel_aspect) const {
    const Area source = source_of(port);
    const int n = port.number;
    const auto side = [this](int wanted, double own) {
      return wanted < (zero_size_is_unscaled ? 1 : 0) ? std::max(own, 0.0) : wanted;
    };
    // compositor corrects the pixel aspect even of a size that it is given.
    const double stretch = sizing[n] == Sizing::none ? port.info.pixel_aspect / pixel_aspect : 1;
    const double across = std::min<double>(side(width[n], source.width) * stretch, farthest);
    return {xpos[n], ypos[n], static_cast<int>(std::lround(across)),
            static_cast<int>(std::lround(side(height[n], source.height)))};
  }

  /// The format is that of the lowest input with colour. A grid has the size of the largest.
  [[nodiscard]] FrameInfo propose_for_all(std::span<const InputPort> ports) const override {
    const auto* model =
        ports.empty() ? nullptr
                      : &*std::ranges::min_element(ports, {}, [this](const InputPort& port) {
                          return std::pair(is_mask(port.number), port.info.format->colours() == 1);
                        });
    FrameInfo out = model != nullptr ? model->info : FrameInfo{&formats().front()}.with_defaults();
    out = {out.format, 1, 1, out.colorimetry, out.chroma_site};
    if (background == Background::transparent && out.format->alpha != Alpha::straight)
      out =
          FrameInfo{&format_named(out.format->depth > 8 ? "RGBA64_LE" : "RGBA"), 1, 1}.derived_from(
              out);
    for (const InputPort& port : ports) {
      if (is_mask(port.number)) continue;
      const Rect place = layout == Layout::grid ? whole(port.info) : place_of(port, 1);
      out.width = std::clamp(place.x + place.width, out.width, max_frame_side);
      out.height = std::clamp(place.y + place.height, out.height, max_frame_side);
    }
    return out;
  }
};

/// Cell `index` of the most nearly square grid for `count`, on whole chroma samples.
Rect grid_cell(int index, int count, const FrameInfo& out) {
  const int columns = static_cast<int>(std::ceil(std::sqrt(count)));
  const int rows = divide_up(count, columns);
  const auto border = [](int i, int cells, int length, int unit) {
    return i == cells ? length : i * length / cells / unit * unit;
  };
  const Size unit = chroma_block(*out.format);
  const int x = border(index % columns, columns, out.width, unit.width);
  const int y = border(index / columns, rows, out.height, unit.height);
  return {x, y, border(index % columns + 1, columns, out.width, unit.width) - x,
          border(index / columns + 1, rows, out.height, unit.height) - y};
}

class Compositor final : public OperationWith<CompositorParams> {
 public:
  void plan(Queue& queue, const Ports& ports) override {
    const std::vector<int> numbers = all_input_numbers(params.inputs, ports.inputs);
    std::vector<int> tiles = numbers;
    std::erase_if(tiles, [this](int number) { return params.is_mask(number); });
    std::vector<Blender::Layer> layers;
    point_maps_.assign(ports.inputs.size(), PointMap::hidden());
    for (int i = 0; i < std::ssize(ports.inputs); ++i) {
      const InputPort& port = ports.inputs[i];
      const auto geometry = geometry_of(port, tiles, ports.output);
      if (!geometry) continue;
      Blender::Layer layer{i, *geometry, params.alpha[port.number],
                           params.blend_operator[port.number]};
      if (!add_mask(layer, ports, numbers) || layer.opacity == 0) continue;
      layers.push_back(layer);
      point_maps_[i] = geometry->point_map({port.visible().x, port.visible().y});
      point_maps_[i].picture = intersection(geometry->picture, whole(ports.output));
    }
    blender_.plan(queue, ports, layers, params.method);
    filler_.plan(queue, ports.output);
  }

  void enqueue(Batch& batch, const Call& call) override {
    if (!blender_.covers_all()) {
      const auto [first, second] = background_colours(call.output.info);
      filler_.enqueue(batch, call.output, first, second);
    }
    blender_.enqueue(batch, call);
  }

  [[nodiscard]] std::optional<PointMap> point_map(int input) const override {
    return point_maps_.at(input);
  }

 private:
  /// None for an input that is not drawn.
  [[nodiscard]] std::optional<Geometry> geometry_of(const InputPort& port,
                                                    const std::vector<int>& tiles,
                                                    const FrameInfo& out) const {
    const auto tile = std::ranges::find(tiles, port.number);
    if (tile == tiles.end()) return std::nullopt;
    const bool is_grid = params.layout == Layout::grid;
    const Rect place = is_grid ? grid_cell(static_cast<int>(tile - tiles.begin()),
                                           static_cast<int>(tiles.size()), out)
                               : params.place_of(port, out.pixel_aspect);
    Geometry geometry{params.source_of(port), Orientation::identity, place};
    if (std::min(geometry.source.width, geometry.source.height) < 1 ||
        std::min(place.width, place.height) < 1)
      return std::nullopt;
    if (is_grid || params.sizing[port.number] == Sizing::keep_aspect_ratio) {
      FrameInfo box = out;
      std::tie(box.width, box.height) = std::pair(place.width, place.height);
      geometry.letterbox(port.info.pixel_aspect, box);
      geometry.picture.x += place.x;
      geometry.picture.y += place.y;
    }
    return geometry;
  }

  /// Returns false if the layer has a mask that lacks a frame. It is then left out, since the mask
  /// may be there to hide something.
  bool add_mask(Blender::Layer& layer, const Ports& ports, const std::vector<int>& numbers) const {
    const InputPort& port = ports.inputs[layer.input];
    const auto number =
        std::ranges::find(numbers, port.number, [this](int each) { return params.mask_for[each]; });
    if (number == numbers.end()) return true;
    const auto index = find_input(ports.inputs, *number);
    if (!index) return false;
    // The mask spans the layer's whole picture, and is cropped with it.
    const Area all = port.visible();
    const Area part = layer.geometry.source;
    const Area mask = ports.inputs[*index].visible();
    const double x = mask.width / all.width;
    const double y = mask.height / all.height;
    layer.mask = {*index,
                  {mask.x + (part.x - all.x) * x, mask.y + (part.y - all.y) * y, part.width * x,
                   part.height * y}};
    return true;
  }

  [[nodiscard]] std::pair<cl_float4, cl_float4> background_colours(const FrameInfo& out) const {
    // compositor's checker has the codes 80 and 160, in luma as in RGB.
    const bool is_limited = out.colorimetry.range == Range::limited;
    const std::array<std::array<std::uint32_t, 2>, 4> colours{
        {{is_limited ? 0xff4b4b4b : 0xff505050, is_limited ? 0xffa8a8a8 : 0xffa0a0a0},
         {0xff000000, 0xff000000},
         {0xffffffff, 0xffffffff},
         {0, 0}}};
    const auto [first, second] = colours.at(static_cast<int>(params.background));
    const Affine to_codes = rgb_to_codes(out);
    return {colour_codes(first, to_codes), colour_codes(second, to_codes)};
  }

  Filler filler_;
  Blender blender_;
  std::vector<PointMap> point_maps_;
};

}  // namespace

HandlerType describe_compositor() {
  using P = CompositorParams;
  constexpr int most_crop = max_frame_side - 1;
  return Describe<Compositor>("compositor", "Draws several pictures into one",
                              {.converts = true,
                               .resizes = true,
                               .crops = true,
                               .reframes = true,
                               .fewest_inputs = 0,
                               .most_inputs = most_inputs})
      .choice("layout", &P::layout, {"manual", "grid"},
              "grid fits each input into a cell, in the order of their numbers")
      .choice("background", &P::background, {"checker", "black", "white", "transparent"},
              "What shows where no input does")
      .choice("method", &P::method, scale_method_names(), "Scaling filter")
      .flag("zero-size-is-unscaled", &P::zero_size_is_unscaled,
            "Whether a width or height of 0 means the input's own. If not, it hides the input")
      .number("max-threads", &P::max_threads, 0, std::numeric_limits<int>::max(),
              "Has no effect. Pipelines for compositor may set it")
      .number("xpos", &P::xpos, -farthest, farthest, "The left side, in the manual layout")
      .number("ypos", &P::ypos, -farthest, farthest, "The top")
      .number("width", &P::width, -1, farthest, "The width to scale to. -1 keeps the input's")
      .number("height", &P::height, -1, farthest, "The height to scale to")
      .choice("sizing-policy", &P::sizing, {"none", "keep-aspect-ratio"},
              "Whether the picture fills that size, or is centred in it")
      .number("alpha", &P::alpha, 0, 1, "Opacity")
      .choice("operator", &P::blend_operator, {"source", "over", "add"},
              "source replaces what lies below. add is like over, but sums the alphas")
      .number("crop-left", &P::crop_left, 0, most_crop, "Columns to drop on the left")
      .number("crop-right", &P::crop_right, 0, most_crop, "Columns to drop on the right")
      .number("crop-top", &P::crop_top, 0, most_crop, "Rows to drop at the top")
      .number("crop-bottom", &P::crop_bottom, 0, most_crop, "Rows to drop at the bottom")
      .number("mask-for", &P::mask_for, no_input, 65535,
              "The number of another input, whose alpha this one's luma becomes")
      .numbers("inputs", &P::inputs, as_input_numbers,
               "The numbers of all inputs, if some that have no frame are to keep their cells")
      .in_role(Parameter::Role::inputs);
}

}  // namespace clcam

// Batches of letterboxed, normalised pictures for neural networks.
//
// Each item of a batch is a picture in a format of its own, which the scaler writes like any other.
#include "arithmetic.hpp"
#include "graph/describe.hpp"
#include "kit/filler.hpp"
#include "kit/regions.hpp"
#include "kit/scaler.hpp"

namespace clcam {
namespace {

enum class Type { float32, float16, uint8, int8 };
enum class TensorLayout { nchw, nhwc };
enum class Channels { rgb, bgr, grey };

constexpr int most_items = 1024;

std::vector<std::string> type_names() { return {"float32", "float16", "uint8", "int8"}; }

struct TensorParams : Params {
  int width = 0;
  int height = 0;
  Type type = Type::float32;
  TensorLayout layout = TensorLayout::nchw;
  Channels channels = Channels::rgb;
  std::optional<Vector3> mean;
  std::optional<Vector3> scale;
  ScaleMethod method = ScaleMethod::bilinear2;
  bool add_borders = true;
  std::uint32_t border_color = 0xff000000;
  int batch_size = 0;
  bool has_roi_types = false;
  std::vector<Region> detections;
  std::vector<int> inputs;
  int batch = 0;

  [[nodiscard]] bool crops_regions() const { return has_roi_types || !detections.empty(); }

  [[nodiscard]] int items_in_batch(std::span<const InputPort> ports) const {
    return batch_size > 0 ? batch_size
                          : static_cast<int>(inputs.empty() ? ports.size() : inputs.size());
  }

  [[nodiscard]] Size item_size(const FrameInfo& first) const {
    return {width > 0 ? width : first.width, height > 0 ? height : first.height};
  }

  [[nodiscard]] FrameInfo propose_for_all(std::span<const InputPort> ports) const override {
    const Format* format = &format_named(type_names().at(static_cast<int>(type)));
    const auto [across, down] = item_size(std::ranges::min(ports, {}, &InputPort::number).info);
    const int depth = channels == Channels::grey ? 1 : 3;
    const int items = items_in_batch(ports);
    if (layout == TensorLayout::nchw)
      return {.format = format, .width = across, .height = down, .outer = {depth, items}};
    return {.format = format, .width = depth, .height = across, .outer = {down, items}};
  }

  /// The input that gave an open side its size may have no frame now.
  [[nodiscard]] FrameInfo settle(FrameInfo proposal, const FrameInfo& wanted) const override {
    const bool is_planar = layout == TensorLayout::nchw;
    if (width == 0)
      (is_planar ? proposal.width : proposal.height) = is_planar ? wanted.width : wanted.height;
    if (height == 0)
      (is_planar ? proposal.height : proposal.outer[0]) =
          is_planar ? wanted.height : wanted.outer[0];
    return proposal;
  }

  [[nodiscard]] int parts(std::span<const InputPort> ports) const override {
    const auto items =
        crops_regions() ? detections.size() : all_input_numbers(inputs, ports).size();
    return std::max(divide_up(static_cast<int>(items), items_in_batch(ports)), 1);
  }
  [[nodiscard]] int part() const override { return batch; }
};

std::optional<Vector3> as_mean(const NumberRows& rows) {
  const auto mean = as_channels(rows);
  if (mean && std::ranges::max(*mean) > 2)
    fail(Errc::invalid_argument, "white is 1 here, so divide a mean in bytes by 255");
  return mean;
}

/// The format of one item. Formats compare by address, so these live as long as the program.
const Format& item_format(Type type, TensorLayout layout, Channels channels) {
  static const auto table = [] {
    std::array<std::array<std::array<Format, 3>, 2>, 4> all;
    constexpr std::array samples{Sample::f32, Sample::f16, Sample::u8, Sample::u8};
    constexpr std::array<std::array<const char*, 3>, 2> models{
        {{"RGBP", "BGRP", "GRAY8"}, {"RGB", "BGR", "GRAY8"}}};
    for (int i = 0; i < 4 * 2 * 3; ++i) {
      Format& format = all.at(i / 6).at(i / 3 % 2).at(i % 3) =
          format_named(models.at(i / 3 % 2).at(i % 3));
      format.sample = samples.at(i / 6);
    }
    return all;
  }();
  return table.at(static_cast<int>(type))
      .at(static_cast<int>(layout))
      .at(static_cast<int>(channels));
}

class Tensor final : public OperationWith<TensorParams> {
 public:
  /// One picture of the batch.
  struct Item {
    int input = 0;   ///< Its index among the ports,
    int number = 0;  ///< and its number.
    Geometry geometry;
    Point origin;  ///< Of the input's visible part.

    [[nodiscard]] Area box() const {
      const Area& source = geometry.source;
      return {source.x - origin.x, source.y - origin.y, source.width, source.height};
    }
    [[nodiscard]] double scale_x() const { return geometry.picture.width / box().width; }
    [[nodiscard]] double scale_y() const { return geometry.picture.height / box().height; }
    [[nodiscard]] double offset_x() const { return geometry.picture.x - box().x * scale_x(); }
    [[nodiscard]] double offset_y() const { return geometry.picture.y - box().y * scale_y(); }
  };

  void plan(Queue& queue, const Ports& ports) override {
    const bool is_planar = params.layout == TensorLayout::nchw;
    const FrameInfo& data = ports.output;
    picture_ =
        FrameInfo{&item_format(params.type, params.layout, params.channels),
                  is_planar ? data.width : data.height, is_planar ? data.height : data.outer[0]}
            .with_defaults();
    picture_.validate();
    const Defines defines = Defines().add("SIGNED_BYTES", params.type == Type::int8 ? 1 : 0);
    const Affine from_unit =
        normalisation() * Affine::diagonal(every(1 / picture_.format->full_scale()));
    border_ = colour_codes(params.border_color, from_unit * rgb_to_codes(picture_));
    filler_.plan(queue, picture_, defines);

    choose_items(ports);
    scalers_.resize(items_.size());
    for (std::size_t i = 0; i < items_.size(); ++i) {
      // The first is planned in any case, so that the first detection finds its kernel built.
      if (!items_[i] && i > 0) continue;
      const Item item = items_[i].value_or(item_of(ports, 0, ports.inputs[0].visible()));
      const FrameInfo& in = ports.inputs[item.input].info;
      warn_if(in.colorimetry.is_hdr(),
              "an input is HDR, which networks seldom expect; add tonemap");
      Scaler::Config config{
          item.geometry, params.method, from_unit * conversion(in, picture_), {}, true};
      if (params.add_borders) config.border = border_;
      scalers_[i].plan({queue, in, picture_}, config, defines);
    }
  }

  void enqueue(Batch& batch, const Call& call) override {
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const Frame picture = view_of(call.output, i);
      if (const auto& item = items_[i]) {
        scalers_[i].enqueue(batch, call.input(item->input), picture);
      } else {
        filler_.enqueue(batch, picture, border_, border_);
      }
    }
  }

  /// That of the input's first item.
  [[nodiscard]] std::optional<PointMap> point_map(int input) const override {
    for (const auto& item : items_) {
      if (item && item->input == input) return item->geometry.point_map(item->origin);
    }
    return PointMap::hidden();
  }

  /// A result with a number for each item.
  template <class Read>
  [[nodiscard]] static auto each(Read read, double if_empty) {
    return [=](const Tensor& tensor) {
      ResultValue value;
      for (const auto& item : tensor.items_)
        value.known.push_back(item ? std::invoke(read, *item) : if_empty);
      return value;
    };
  }

  [[nodiscard]] ResultValue boxes() const {
    ResultValue value;
    for (const auto& item : items_) {
      const auto [x, y, width, height] = item ? item->box() : Area();
      value.known.insert(value.known.end(), {x, y, width, height});
    }
    return value;
  }

 private:
  static Vector3 every(double value) { return {value, value, value}; }

  /// From R'G'B' where white is 1 to what is stored. Signed bytes are made as unsigned ones.
  [[nodiscard]] Affine normalisation() const {
    const bool is_signed = params.type == Type::int8;
    const auto [r, g, b] =
        params.mean.value_or(every(is_signed && !params.scale ? 128 / 255.0 : 0));
    return Affine::diagonal(params.scale.value_or(every(picture_.format->full_scale())),
                            every(is_signed ? 128 : 0)) *
           Affine::diagonal(every(1), {-r, -g, -b});
  }

  [[nodiscard]] Item item_of(const Ports& ports, int input, const Area& source) const {
    const InputPort& port = ports.inputs[input];
    Geometry geometry{source, Orientation::identity, whole(picture_)};
    if (params.add_borders) geometry.letterbox(port.info.pixel_aspect, picture_);
    return {input, port.number, geometry, {port.visible().x, port.visible().y}};
  }

  /// An item stays empty if its input has no frame, or if its region lies outside.
  void choose_items(const Ports& ports) {
    const std::vector<int> numbers = all_input_numbers(params.inputs, ports.inputs);
    const bool crops = params.crops_regions();
    items_.assign(ports.output.outer[1], std::nullopt);
    const std::size_t first = params.batch * items_.size();
    const std::size_t end =
        std::min(first + items_.size(), crops ? params.detections.size() : numbers.size());
    for (std::size_t i = first; i < end; ++i) {
      const auto input = find_input(ports.inputs, crops ? params.detections[i].input : numbers[i]);
      if (!input) continue;
      const InputPort& port = ports.inputs[*input];
      Area source = port.visible();
      if (crops)
        source = Area::of(intersection(rounded_outwards(area_in(port, params.detections[i].area)),
                                       rounded_outwards(source)));
      if (source.width > 0) items_[i - first] = item_of(ports, *input, source);
    }
  }

  [[nodiscard]] Frame view_of(const Frame& data, std::size_t item) const {
    const Plane& all = data.planes[0];
    const bool is_planar = params.layout == TensorLayout::nchw;
    if (!is_planar && all.stride != data.info.row_bytes(0))
      fail(Errc::invalid_argument, "a tensor in nhwc cannot have padding, but its stride is ",
           all.stride);
    const std::size_t stride = is_planar ? all.stride : picture_.row_bytes(0);
    const int planes = picture_.format->planes();
    Frame picture{picture_};
    for (int p = 0; p < planes; ++p)
      picture.planes.at(p) = {all.storage,
                              all.offset + (item * planes + p) * stride * picture_.height, stride};
    picture.validate();
    return picture;
  }

  FrameInfo picture_;  ///< Of one item.
  cl_float4 border_{};
  std::vector<std::optional<Item>> items_;
  std::vector<Scaler> scalers_;
  Filler filler_;
};

}  // namespace

HandlerType describe_tensor() {
  using P = TensorParams;
  using Role = Parameter::Role;
  using Item = Tensor::Item;
  return Describe<Tensor>("tensor", "Makes a network's input from cameras or from detected regions",
                          {.crops = true, .makes_data = true, .most_inputs = 256})
      .number("width", &P::width, 0, max_frame_side, "Of each item. 0 is the first input's")
      .number("height", &P::height, 0, max_frame_side, "Of each item. 0 is the first input's")
      .choice("type", &P::type, type_names(), "Of the numbers. Integers are rounded and clipped")
      .choice("layout", &P::layout, {"nchw", "nhwc"},
              "The order of the dimensions, from the slowest")
      .choice("channels", &P::channels, {"rgb", "bgr", "grey"}, "The order of the channels")
      .numbers("mean", &P::mean, as_mean, "One number or \"r g b\" to subtract, where white is 1")
      .numbers("scale", &P::scale, as_channels,
               "The same to multiply by after that. Without either, integers span their type")
      .choice("method", &P::method, scale_method_names(), "Scaling filter. bilinear is OpenCV's")
      .flag("add-borders", &P::add_borders, "Keep the display aspect by adding borders")
      .color("border-color", &P::border_color, "Of the borders and of empty items, as 0xAARRGGBB")
      .text("roi-types", &P::has_roi_types, names_a_type,
            "Make an item of each region meta of these types, or with * of any, instead of each "
            "frame")
      .in_role(Role::region_types)
      .number("batch-size", &P::batch_size, 0, most_items,
              "Items in a tensor. 0 is one for each input")
      .numbers("detections", &P::detections, as_regions,
               "The regions to crop, as rows of \"x y width height input\"")
      .in_role(Role::regions)
      .numbers("inputs", &P::inputs, as_input_numbers,
               "The numbers of all inputs, if some that have no frame are to keep their items")
      .in_role(Role::inputs)
      .number("part", &P::batch, 0, 1 << 20, "Which batch to make, if the items fill several")
      .in_role(Role::part)
      .results("sources", Tensor::each(&Item::number, -1),
               "The input of each item, or -1 if it is empty")
      .in_role(Role::sources)
      .results("boxes", &Tensor::boxes,
               "The x, y, width and height that each item shows of its input")
      .results("scale-x", Tensor::each(&Item::scale_x, 1), "An item's x is the input's times this,")
      .results("offset-x", Tensor::each(&Item::offset_x, 0), "plus this")
      .results("scale-y", Tensor::each(&Item::scale_y, 1), "An item's y is the input's times this,")
      .results("offset-y", Tensor::each(&Item::offset_y, 0), "plus this");
}

}  // namespace clcam

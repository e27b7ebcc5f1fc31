// Frames as the compressed textures of GPUs.
#include "arithmetic.hpp"
#include "graph/describe.hpp"
#include "graph/intermediate.hpp"
#include "kit/converter.hpp"
#include "kit/layers.hpp"
#include "kit/scaler.hpp"
#include "operations/texture/container.hpp"

namespace clcam {
namespace {

struct TextureParams : Params {
  TextureFormat format = TextureFormat::bc1;
  Container container = Container::none;
  bool mipmaps = false;

  [[nodiscard]] TextureLayout layout_for(const FrameInfo& in) const {
    return {format, container, in.size(), mipmaps};
  }

  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const override {
    return {&format_named("uint8"), static_cast<int>(layout_for(in).bytes), 1};
  }
};

const char* file_for(TextureFormat format) {
  if (format == TextureFormat::etc2) return "texture/etc2.cl";
  return format >= TextureFormat::bc6h ? "texture/bptc.cl" : "texture/s3tc.cl";
}

bool is_linear(const FrameInfo& in) {
  const Transfer transfer = in.colorimetry.transfer;
  return transfer == Transfer::linear || (transfer == Transfer::unknown && in.format->is_float());
}

FrameInfo rgba(const char* format, Size size) {
  return FrameInfo{&format_named(format), size.width, size.height}.with_defaults();
}

class Texture final : public Filter<TextureParams> {
 public:
  void plan(const Setup& setup) override {
    const auto& [queue, in, out] = setup;
    const bool has_halves = params.format == TextureFormat::bc6h;
    if (!has_halves && (in.colorimetry.is_hdr() || (is_linear(in) && in.format->is_float())))
      fail(Errc::unsupported,
           "the input is HDR, and only bc6h can hold that; for any other format, put cltonemap "
           "before it, or label floats that are not linear");
    const char* format = has_halves ? "RGBA_F16" : "RGBA";
    const TextureLayout layout = params.layout_for(in);
    std::vector<std::uint32_t> headers;
    levels_.resize(layout.levels.size());
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      Level& level = levels_[i];
      level.place = layout.levels[i];
      headers.insert(headers.end(), level.place.header.begin(), level.place.header.end());
      ensure_frame(level.picture, queue, rgba(format, level.place.size));
      if (params.mipmaps) ensure_frame(level.light, queue, rgba("RGBA_F16", level.place.size));
      if (i == 0) continue;
      const FrameInfo& larger = levels_[i - 1].light.info;
      level.halver.plan({queue, larger, level.light.info},
                        {{Area::of(larger.size()), Orientation::identity, whole(level.light.info)},
                         ScaleMethod::area,
                         {},
                         {}});
    }
    if (!headers.empty()) headers_.upload(queue, std::move(headers));

    const FrameInfo& picture = levels_.front().picture.info;
    converter_.plan({queue, in, picture}, conversion(in, picture));
    const bool has_alpha =
        params.format == TextureFormat::bc7 && in.format->alpha == Alpha::straight;
    encoder_.build(queue, file_for(params.format), "encode",
                   Defines().add("TEXTURE", params.format).add("HAS_ALPHA", has_alpha ? 1 : 0));
    if (!params.mipmaps) return;
    const FrameInfo& light = levels_.front().light.info;
    const auto curve = [&in = in](int decodes) {
      return Defines()
          .add("IS_LINEAR", is_linear(in) ? 1 : 0)
          .add("IS_PQ", in.colorimetry.transfer == Transfer::pq ? 1 : 0)
          .add("DECODES", decodes);
    };
    to_light_.build({queue, picture, light}, "texture/curve.cl", "curve", curve(1));
    to_signal_.build({queue, light, picture}, "texture/curve.cl", "curve", curve(0));
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    const Plane& target = out.planes[0];
    converter_.enqueue(batch, in, levels_.front().picture);
    if (levels_.size() > 1)
      to_light_.launch(batch, levels_.front().light, reads(levels_.front().picture));
    std::size_t copied = 0;
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      Level& level = levels_[i];
      if (i > 0) {
        level.halver.enqueue(batch, levels_[i - 1].light, level.light);
        to_signal_.launch(batch, level.picture, reads(level.light));
      }
      const auto& [size, header, start] = level.place;
      const std::size_t bytes = 4 * header.size();
      if (bytes > 0)
        batch.copy(headers_, std::exchange(copied, copied + bytes), bytes, *target.storage,
                   target.offset + start - bytes);
      batch.launch(encoder_, encoder_.blocks(size, {4 * scalar_item_lanes(batch.queue().info), 4}),
                   cl_int2{{size.width, size.height}}, static_cast<cl_uint>(start),
                   reads(level.picture.planes[0]), writes(target));
    }
  }

 private:
  struct Level {
    TextureLayout::Level place;
    Frame picture;  ///< What is compressed,
    Frame light;    ///< and with mipmaps the same in linear light.
    Scaler halver;
  };

  std::vector<Level> levels_;
  DeviceBuffer headers_;
  Converter converter_;
  Painter to_light_;
  Painter to_signal_;
  Kernel encoder_;
};

}  // namespace

HandlerType describe_texture() {
  using P = TextureParams;
  return Describe<Texture>("texture", "Compresses frames into a GPU's texture formats",
                           {.makes_data = true})
      .choice(
          "format", &P::format, {"bc1", "bc3", "bc4", "bc5", "bc6h", "bc7", "etc2"},
          "bc1 and etc2 hold RGB, bc3 and bc7 alpha too, bc4 red, bc5 red and green, and bc6h HDR")
      .choice("container", &P::container, {"none", "dds", "ktx"},
              "The file that each frame becomes. none gives only the blocks")
      .flag("mipmaps", &P::mipmaps,
            "Add each halved size down to one texel, filtered in linear light");
}

}  // namespace clcam

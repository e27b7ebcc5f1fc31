// Text, subtitles and the outlines of detections, drawn on the device.
#include "graph/describe.hpp"
#include "kit/blender.hpp"
#include "kit/coverer.hpp"
#include "kit/regions.hpp"

namespace clcam {
namespace {

constexpr int most_overlays = 255;

struct OverlayParams : Params {
  bool draw_regions = false;
  std::uint32_t color = 0xff00ff00;
  int thickness = 0;
  std::vector<Region> detections;
  std::vector<Region> places;
};

class Overlay final : public OperationWith<OverlayParams> {
 public:
  void plan(Queue& queue, const Ports& ports) override {
    const InputPort& in = ports.inputs.front();
    if (params.draw_regions) {
      outliner_.plan({queue, in.info, ports.output}, outlines(in), {.colour = params.color});
    } else {
      copier_.plan({queue, in.info, ports.output}, conversion(in.info, in.info));
    }
    if (ports.inputs.size() == 1) prepare_for_text(queue, ports);
    blender_.plan(queue, ports, layers_of(ports), ScaleMethod::bilinear2);
  }

  void enqueue(Batch& batch, const Call& call) override {
    params.draw_regions ? outliner_.enqueue(batch, call.input(), call.output)
                        : copier_.enqueue(batch, call.input(), call.output);
    blender_.enqueue(batch, call);
  }

 private:
  [[nodiscard]] std::vector<Blender::Layer> layers_of(const Ports& ports) const {
    std::vector<Blender::Layer> layers;
    for (int i = 1; i < std::ssize(ports.inputs); ++i) {
      const Area source = ports.inputs[i].visible();
      const bool is_placed = i <= std::ssize(params.places);
      const Area place =
          is_placed ? params.places[i - 1].area : Area{0, 0, source.width, source.height};
      layers.push_back({i,
                        {source, Orientation::identity,
                         rounded_outwards(area_in(ports.inputs.front(), place))}});
    }
    return layers;
  }

  /// Builds the kernels that GStreamer's overlays need, so that the first subtitle holds up
  /// nothing.
  void prepare_for_text(Queue& queue, Ports ports) {
    const FrameInfo text = FrameInfo{&format_named("BGRA"), 16, 16}.with_defaults();
    ports.inputs.push_back({text, {}, 1});
    blender_.plan(queue, ports, {{1, {Area::of(text.size()), Orientation::identity, whole(text)}}},
                  ScaleMethod::bilinear2);
  }

  [[nodiscard]] Coverage outlines(const InputPort& in) const {
    Coverage coverage = Coverer::nothing_of(in.info);
    const double line = params.thickness > 0 ? params.thickness : 2 * (1 + in.info.height / 720);
    for (const Region& region : params.detections) {
      // On whole chroma samples, all four sides are equally thick.
      const auto [x, y, width, height] =
          Area::of(rounded_outwards(area_in(in, region.area), chroma_block(*in.info.format)));
      const double across = std::min(line, width);
      const double down = std::min(line, height);
      for (const Area& side : {Area{x, y, width, down},
                               {x, y + height - down, width, down},
                               {x, y, across, height},
                               {x + width - across, y, across, height}})
        coverage.add(side);
    }
    return coverage;
  }

  Converter copier_;
  Coverer outliner_;
  Blender blender_;
};

}  // namespace

HandlerType describe_overlay() {
  using P = OverlayParams;
  using Role = Parameter::Role;
  return Describe<Overlay>("overlay", "Draws text, subtitles and the outlines of detections",
                           {.draws_overlays = true, .most_inputs = 1 + most_overlays})
      .flag("draw-regions", &P::draw_regions, "Outline the regions of interest")
      .color("color", &P::color, "Of the outlines, as 0xAARRGGBB")
      .number("thickness", &P::thickness, 0, 256,
              "Of the outlines, in pixels. 0 suits it to the frame's size")
      .numbers("detections", &P::detections, as_regions,
               "The regions, as rows of \"x y width height\"")
      .in_role(Role::regions)
      .numbers("places", &P::places, as_regions,
               "\"x y width height\" for each input after the first, which is drawn there")
      .in_role(Role::overlays);
}

}  // namespace clcam

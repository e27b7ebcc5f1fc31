#include "kit/blender.hpp"

#include <algorithm>

#include "graph/intermediate.hpp"

namespace clcam {
namespace {

/// A format with alpha and full chroma that holds all that the output can.
const Format& work_format(const Format& out) {
  if (out.is_float()) return format_named("RGBA_F32");
  if (out.model == Model::rgb) return format_named(out.depth > 8 ? "RGBA64_LE" : "RGBA");
  return format_named(out.depth > 8 ? "A444_16LE" : "A444");
}

bool is_opaque(const Blender::Layer& layer, const Ports& ports) {
  return layer.opacity == 1 && !layer.mask &&
         ports.inputs.at(layer.input).info.format->alpha != Alpha::straight;
}

/// Whether the result owes nothing to what lies below.
bool replaces(const Blender::Layer& layer, const Ports& ports) {
  return is_opaque(layer, ports) ||
         (layer.blend_operator == BlendOperator::source && layer.opacity == 1 && !layer.mask);
}

/// Whether the rectangles together hide all of a frame. A gap would begin at one of their corners.
bool cover(const std::vector<Rect>& rectangles, const Rect& frame) {
  std::vector<int> columns{0};
  std::vector<int> rows{0};
  for (const Rect& each : rectangles) {
    if (each.x + each.width < frame.width) columns.push_back(each.x + each.width);
    if (each.y + each.height < frame.height) rows.push_back(each.y + each.height);
  }
  for (auto* places : {&columns, &rows}) {
    std::ranges::sort(*places);
    places->erase(std::unique(places->begin(), places->end()), places->end());
  }
  return std::ranges::all_of(rows, [&](int y) {
    return std::ranges::all_of(columns, [&](int x) {
      return std::ranges::any_of(rectangles, [=](const Rect& each) {
        return intersection(each, {x, y, 1, 1}).width > 0;
      });
    });
  });
}

/// Lets a work frame grow to hold a region, and describes that region of it.
FrameInfo make_room(Frame& work, const Queue& queue, const Format& format, Size size) {
  ensure_frame(
      work, queue,
      {&format, std::max(size.width, work.info.width), std::max(size.height, work.info.height)});
  return {&format, size.width, size.height};
}

Frame corner_of(const Frame& frame, const Rect& region) {
  return frame.view({0, 0, region.width, region.height});
}

}  // namespace

void Blender::plan(Queue& queue, const Ports& ports, const std::vector<Layer>& layers,
                   ScaleMethod method) {
  const Rect frame = whole(ports.output);
  order_.clear();
  std::vector<Rect> hiding;
  for (const Layer& layer : layers) {
    const Rect shown = intersection(layer.geometry.picture, frame);
    if (shown.width == 0 || layer.opacity == 0) continue;
    if (replaces(layer, ports)) {
      std::erase_if(order_, [&shown](const Drawing* below) {
        return intersection(below->region, shown) == below->region;
      });
      hiding.push_back(shown);
    }
    Drawing& drawing = drawings_[ports.inputs.at(layer.input).number];
    drawing.layer = layer;
    drawing.region =
        intersection(rounded_outwards(Area::of(shown), chroma_block(*ports.output.format)), frame);
    drawing.path = replaces(layer, ports) && drawing.region == shown ? Path::scale : Path::blend;
    order_.push_back(&drawing);
  }
  // Blending reads the output, which must then hold numbers.
  covers_all_ =
      cover(hiding, frame) && std::ranges::none_of(order_, [&](const Drawing* each) {
        return each->path == Path::blend && (replaces(each->layer, ports) || hiding.size() > 1);
      });
  for (Drawing* drawing : order_) plan_drawing(queue, ports, method, *drawing);
  // Inputs come and go, and what was planned for them must not pile up.
  if (drawings_.size() > 2 * ports.inputs.size() + 2)
    std::erase_if(drawings_,
                  [this](auto& each) { return std::ranges::count(order_, &each.second) == 0; });
}

void Blender::plan_drawing(Queue& queue, const Ports& ports, ScaleMethod method, Drawing& drawing) {
  const auto& [layer, region] = std::tie(drawing.layer, drawing.region);
  const FrameInfo& in = ports.inputs.at(layer.input).info;
  FrameInfo out = ports.output;
  std::tie(out.width, out.height) = std::pair(region.width, region.height);
  Geometry geometry = layer.geometry;
  geometry.picture.x -= region.x;
  geometry.picture.y -= region.y;

  if (drawing.path == Path::scale) {
    const bool keeps_places = geometry.source == Area::of(in.size()) &&
                              geometry.picture == whole(in) && in.size() == out.size();
    if (!keeps_places || !Converter::can_convert(in, out))
      return drawing.scaler.plan({queue, in, out}, {geometry, method, conversion(in, out), {}});
    drawing.path = Path::convert;
    return drawing.converter.plan({queue, in, out}, conversion(in, out));
  }

  const FrameInfo work = make_room(work_, queue, work_format(*out.format), region.size());
  Affine matrix = conversion(in, out);
  const double alpha_gain = work.format->full_scale() / out.format->full_scale();
  matrix.alpha_factor *= alpha_gain;
  matrix.alpha_offset *= alpha_gain;
  // Chroma that is only moved is repeated, so that halving it again gives back what it was.
  const bool repeats = in.format->chroma_shift_x > 0 &&
                       chroma_block(*in.format) == chroma_block(*out.format) &&
                       geometry.source.width == geometry.picture.width &&
                       geometry.source.height == geometry.picture.height;
  FrameInfo source = in;
  if (repeats) source.chroma_site = ChromaSite::center;
  drawing.scaler.plan({queue, source, work},
                      {geometry, repeats ? ScaleMethod::nearest : method, matrix, {}, true});
  Defines defines =
      Defines().add("OPERATOR", layer.blend_operator).add("LAYER_FORMAT", *work.format);
  if (layer.mask) {
    const FrameInfo& mask = ports.inputs.at(layer.mask->first).info;
    const Format& grey = format_named(out.format->depth > 8 ? "GRAY16_LE" : "GRAY8");
    const FrameInfo scaled = make_room(mask_work_, queue, grey, region.size()).with_defaults();
    geometry.source = layer.mask->second;
    drawing.mask_scaler.plan({queue, mask, scaled},
                             {geometry, method, conversion(mask, scaled), {}});
    defines.add("MASK_FORMAT", grey);
  }
  drawing.painter.build({queue, out, out}, "kit/blend.cl", "blend", defines,
                        {.chroma = Chroma::repeat});
}

void Blender::enqueue(Batch& batch, const Call& call) {
  Frame output = call.output;
  // Layers are drawn on the frame as a whole, so a view may begin in either field.
  output.info.interlaced = false;
  for (Drawing* drawing : order_) {
    const auto& [layer, region] = std::tie(drawing->layer, drawing->region);
    const Frame& in = call.input(layer.input);
    const Frame out = output.view(region);
    if (drawing->path == Path::convert) drawing->converter.enqueue(batch, in, out);
    if (drawing->path == Path::scale) drawing->scaler.enqueue(batch, in, out);
    if (drawing->path != Path::blend) continue;

    const Frame work = corner_of(work_, region);
    const Frame mask = layer.mask ? corner_of(mask_work_, region) : work;
    drawing->scaler.enqueue(batch, in, work);
    if (layer.mask) drawing->mask_scaler.enqueue(batch, call.input(layer.mask->first), mask);
    const Rect& picture = layer.geometry.picture;
    const int left = picture.x - region.x;
    const int top = picture.y - region.y;
    drawing->painter.launch(batch, out,
                            cl_int4{{left, top, left + picture.width, top + picture.height}},
                            static_cast<cl_float>(layer.opacity), reads(work), reads(mask));
  }
}

}  // namespace clcam

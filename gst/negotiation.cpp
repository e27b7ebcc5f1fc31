#include "negotiation.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace clcam::gst {
namespace {

constexpr const char* aspect_field = "pixel-aspect-ratio";

/// Whether the output's frames have times of their own.
bool retimes(const Abilities& can) { return can.deinterlaces || can.joins_streams(); }

/// The caps on the other side of such a handler, as far as time goes.
Owned<GstCaps> retimed(const GstCaps* caps, GstPadDirection direction) {
  Owned<GstCaps> result = plain_caps(caps);
  for (guint i = 0; i < gst_caps_get_size(result.get()); ++i) {
    GstStructure* structure = gst_caps_get_structure(result.get(), i);
    gst_structure_remove_fields(structure, "framerate", "interlace-mode", "field-order", nullptr);
    if (direction == GST_PAD_SINK)
      gst_structure_set(structure, "interlace-mode", G_TYPE_STRING, "progressive", nullptr);
  }
  return result;
}

/// The offers at this rate. A handler that joins streams can do with the nearest.
Owned<GstCaps> at_rate(const GstCaps* offers, Rate rate, const Abilities& can) {
  Owned<GstCaps> result(gst_caps_copy(offers));
  for (guint i = gst_caps_get_size(result.get()); i-- > 0;) {
    GstStructure* structure = gst_caps_get_structure(result.get(), i);
    Rate nearest = rate;
    if (gst_structure_has_field(structure, "framerate") != FALSE)
      gst_structure_fixate_field_nearest_fraction(structure, "framerate", rate.frames,
                                                  rate.seconds);
    gst_structure_get_fraction(structure, "framerate", &nearest.frames, &nearest.seconds);
    gst_structure_set(structure, "framerate", GST_TYPE_FRACTION, nearest.frames, nearest.seconds,
                      nullptr);
    if (can.joins_streams() ? nearest.frames == 0
                            : gst_util_fraction_compare(nearest.frames, nearest.seconds,
                                                        rate.frames, rate.seconds) != 0)
      gst_caps_remove_structure(result.get(), i);
  }
  if (gst_caps_is_empty(result.get()) != FALSE && gst_caps_is_empty(offers) == FALSE)
    fail(Errc::unsupported, "downstream does not take a frame rate of ", rate.frames, '/',
         rate.seconds);
  return result;
}

/// Frees the fields that the handler can change.
void widen(GstStructure* structure, const Abilities& can, GstPadDirection direction) {
  if (can.converts) {
    gst_structure_remove_fields(structure, "format", "colorimetry", "chroma-site", nullptr);
  }
  if (can.relights) {
    gst_structure_remove_fields(structure, "mastering-display-info", "content-light-level",
                                nullptr);
  }
  if (can.resizes) gst_structure_remove_fields(structure, "width", "height", aspect_field, nullptr);
  if (can.takes_raw && direction == GST_PAD_SINK) gst_structure_set_name(structure, "video/x-raw");
}

/// Lower is better.
auto format_cost(const Format& wanted, const Format& offer) {
  const auto chroma = [](const Format& f) { return f.chroma_shift_x + f.chroma_shift_y; };
  const auto alpha = [](const Format& f) { return f.alpha == Alpha::straight; };
  const auto depth = [](const Format& f) { return f.sample == Sample::u5_6_5 ? 5 : f.depth; };
  // Encoders list 4:4:4 too, but players reject what they make of it.
  const bool unusual_yuv =
      offer.model == Model::yuv && offer.name != "NV12" && offer.name != "I420";
  return std::tuple(&offer != &wanted, offer.colours() < wanted.colours(),
                    offer.model != wanted.model, unusual_yuv, depth(offer) < depth(wanted),
                    alpha(wanted) && !alpha(offer), chroma(offer) > chroma(wanted),
                    depth(offer) > depth(wanted), chroma(offer) < chroma(wanted),
                    !offer.unpacks_to.empty());
}

/// Whether a later offer allows all that this one does, as it does for the unchanged caps.
bool is_narrowed(const GstCaps* offers, guint index) {
  for (guint later = index + 1; later < gst_caps_get_size(offers); ++later) {
    if (gst_structure_is_subset(gst_caps_get_structure(offers, index),
                                gst_caps_get_structure(offers, later)) != FALSE) {
      return true;
    }
  }
  return false;
}

/// The offer with the best format, fixed to that format.
Owned<GstStructure> choose_format(const GstCaps* offers, const Format& wanted) {
  const GstStructure* best = nullptr;
  const Format* best_format = nullptr;
  for (guint i = 0; i < gst_caps_get_size(offers); ++i) {
    const GstStructure* structure = gst_caps_get_structure(offers, i);
    if (is_narrowed(offers, i)) continue;
    for (const auto& name : strings_of(structure, "format")) {
      const Format& format = format_named(name);
      if (best == nullptr || format_cost(wanted, format) < format_cost(wanted, *best_format)) {
        best = structure;
        best_format = &format;
      }
    }
  }
  if (best == nullptr) fail(Errc::unsupported, "downstream takes none of our formats");
  Owned<GstStructure> result(gst_structure_copy(best));
  gst_structure_set(result.get(), "format", G_TYPE_STRING, best_format->name.c_str(), nullptr);
  return result;
}

int fixate_side(GstStructure* structure, const char* field, double wanted) {
  int side = static_cast<int>(std::lround(std::clamp<double>(wanted, 1, max_frame_side)));
  gst_structure_fixate_field_nearest_int(structure, field, side);
  gst_structure_get_int(structure, field, &side);
  return side;
}

double fixate_aspect(GstStructure* structure, double wanted) {
  int n = 1;
  int d = 1;
  gst_util_double_to_fraction(wanted, &n, &d);
  if (gst_structure_has_field(structure, aspect_field) == FALSE) {
    gst_structure_set(structure, aspect_field, GST_TYPE_FRACTION, n, d, nullptr);
  }
  gst_structure_fixate_field_nearest_fraction(structure, aspect_field, n, d);
  gst_structure_get_fraction(structure, aspect_field, &n, &d);
  return 1.0 * n / d;
}

bool is_fixed(const GstStructure* structure, const char* field) {
  const GValue* value = gst_structure_get_value(structure, field);
  return value != nullptr && gst_value_is_fixed(value) != FALSE;
}

/// Keeps the display aspect: by the pixel aspect if that is free, and else by a free side. A
/// handler that `reframes` keeps its pixel aspect instead.
Size choose_size(GstStructure* structure, const FrameInfo& wanted, bool reframes) {
  const double display = wanted.pixel_aspect * wanted.width / wanted.height;
  const auto trial = [structure] { return Owned<GstStructure>(gst_structure_copy(structure)); };
  const int width = fixate_side(trial().get(), "width", wanted.width);
  const int height = fixate_side(trial().get(), "height", wanted.height);
  const double shape =
      display / fixate_aspect(structure, reframes ? wanted.pixel_aspect : display * height / width);

  const Size by_height{fixate_side(trial().get(), "width", height * shape), height};
  const Size by_width{width, fixate_side(trial().get(), "height", width / shape)};
  const bool height_fits = std::abs(by_height.width - height * shape) <= 0.5;
  const bool width_fits = std::abs(by_width.height - width / shape) <= 0.5;

  const bool keep_width = is_fixed(structure, "width") || (!height_fits && width_fits);
  const Size size = keep_width ? by_width : by_height;
  fixate_side(structure, "width", size.width);
  fixate_side(structure, "height", size.height);
  return size;
}

void fixate_string(GstStructure* structure, const char* field, const std::string& wanted) {
  if (gst_structure_has_field(structure, field) != FALSE) {
    gst_structure_fixate_field_string(structure, field, wanted.c_str());
  }
}

void state_if_absent(GstStructure* structure, const char* field, const std::string& value) {
  if (gst_structure_has_field(structure, field) == FALSE && !value.empty()) {
    gst_structure_set(structure, field, G_TYPE_STRING, value.c_str(), nullptr);
  }
}

/// Gives the transfer and primaries their usual spelling for the matrix, where that means the same.
Colorimetry conventional(const FrameInfo& out, const FrameInfo& source) {
  Colorimetry result = out.colorimetry;
  if (out.format->model == Model::gray && source.format->model == Model::gray) return result;
  const Colorimetry usual = Colorimetry::parse(result.matrix == Matrix::rgb     ? "sRGB"
                                               : result.matrix == Matrix::bt601 ? "bt601"
                                                                                : "bt709");
  if (out.format->model != source.format->model && result.same_light(usual)) {
    result = {result.range, result.matrix};
  }
  return result.or_else(usual);
}

void fixate_colour(GstStructure* structure, const Colorimetry& wanted, ChromaSite site) {
  const auto offers = strings_of(structure, "colorimetry");
  const auto closest = std::ranges::min_element(offers, {}, [&wanted](const std::string& offer) {
    const Colorimetry offered = Colorimetry::parse(offer);
    return std::tuple(!offered.same_light(wanted), offered.matrix != wanted.matrix,
                      offered.range != wanted.range, offered != wanted);
  });
  if (!offers.empty()) fixate_string(structure, "colorimetry", *closest);
  fixate_string(structure, "chroma-site", caps_name(site));
}

/// States the colour in full, since GStreamer's defaults change with the size.
void choose_colour(GstStructure* structure, const FrameInfo& proposal, Size size) {
  const Format& format = format_named(strings_of(structure, "format").at(0));
  const FrameInfo out = FrameInfo{&format, size.width, size.height}.derived_from(proposal);
  const Colorimetry wanted = conventional(out, proposal);
  state_if_absent(structure, "colorimetry", caps_name(wanted));
  state_if_absent(structure, "chroma-site", caps_name(out.chroma_site));
  fixate_colour(structure, wanted, out.chroma_site);
}

/// The first of these caps, or of their DMABuf forms, that is on offer. Where they leave out a
/// field that downstream offers a choice in, the choice goes to what the input means.
Owned<GstCaps> as_offered(Owned<GstCaps> plain, GstCaps* offers, const FrameInfo& in,
                          const GstCaps* in_caps) {
  GstCaps* result = gst_caps_make_writable(gst_caps_truncate(gst_caps_intersect_full(
      with_dma_buf(std::move(plain)).get(), offers, GST_CAPS_INTERSECT_FIRST)));
  if (gst_caps_is_empty(result) != FALSE) return Owned<GstCaps>(result);
  GstStructure* structure = gst_caps_get_structure(result, 0);
  if (gst_structure_has_field(structure, aspect_field) != FALSE)
    fixate_aspect(structure, in.pixel_aspect);
  fixate_colour(structure, in.with_defaults().colorimetry, in.with_defaults().chroma_site);
  const auto modes = strings_of(gst_caps_get_structure(in_caps, 0), "interlace-mode");
  fixate_string(structure, "interlace-mode", modes.empty() ? "progressive" : modes[0]);
  return Owned<GstCaps>(gst_caps_fixate(result));
}

}  // namespace

Owned<GstCaps> transform_caps(const HandlerType& type, GstPadDirection direction,
                              const GstCaps* caps) {
  const Abilities& can = type.abilities;
  const auto plain = retimes(can) ? retimed(caps, direction) : plain_caps(caps);
  if (can.makes_data)
    return direction == GST_PAD_SINK ? data_caps(nullptr, plain.get())
                                     : template_caps(type, GST_PAD_SINK);
  GstCaps* result = can.takes_raw ? gst_caps_new_empty() : gst_caps_copy(plain.get());
  for (guint i = 0; i < gst_caps_get_size(plain.get()); ++i) {
    GstStructure* structure = gst_structure_copy(gst_caps_get_structure(plain.get(), i));
    widen(structure, can, direction);
    Owned<GstStructure> other(gst_structure_copy(structure));
    const auto modes = strings_of(structure, "interlace-mode");
    result = gst_caps_merge_structure(result, structure);
    if (can.takes_raw && direction == GST_PAD_SRC) {
      gst_structure_set_name(other.get(), "video/x-bayer");
    } else if (can.drops_field && direction == GST_PAD_SINK && !modes.empty()) {
      gst_structure_set(other.get(), "interlace-mode", G_TYPE_STRING, "progressive", nullptr);
      gst_structure_remove_field(other.get(), "field-order");
    } else if (can.drops_field && std::ranges::count(modes, "progressive") > 0) {
      gst_structure_remove_field(other.get(), "interlace-mode");
    }
    result = gst_caps_merge_structure(result, other.release());
  }
  const auto other_pad =
      plain_caps(template_caps(type, direction == GST_PAD_SINK ? GST_PAD_SRC : GST_PAD_SINK).get());
  auto all = with_dma_buf(Owned<GstCaps>(gst_caps_intersect_full(
      Owned<GstCaps>(result).get(), other_pad.get(), GST_CAPS_INTERSECT_FIRST)));
  return direction == GST_PAD_SRC ? with_input_features(type, std::move(all)) : std::move(all);
}

Owned<GstCaps> choose_output(const HandlerType& type, const FrameInfo& proposal,
                             const GstCaps* in_caps, const FrameInfo& in, Rate rate,
                             GstCaps* offers) {
  const Abilities& can = type.abilities;
  const auto timed_input = retimes(can) ? retimed(in_caps, GST_PAD_SINK) : nullptr;
  const auto timed_offers = retimes(can) ? at_rate(offers, rate, can) : nullptr;
  if (retimes(can)) std::tie(in_caps, offers) = std::pair(timed_input.get(), timed_offers.get());
  if (can.makes_data) {
    GstCaps* common = gst_caps_intersect(data_caps(&proposal, in_caps).get(), offers);
    if (gst_caps_is_empty(common) == FALSE) return Owned<GstCaps>(gst_caps_fixate(common));
    gst_caps_unref(common);
    fail(Errc::unsupported, "downstream does not take data of ", proposal.to_string());
  }
  const bool unchanged = proposal == in.with_defaults() || !(can.converts || can.resizes);
  if (unchanged) {
    auto same = plain_caps(in_caps);
    // Caps that leave the pixel aspect out mean square pixels, not any.
    const auto square = plain_caps(in_caps);
    fixate_aspect(gst_caps_get_structure(square.get(), 0), in.pixel_aspect);
    if (gst_caps_can_intersect(square.get(), plain_caps(offers).get()) != FALSE) {
      return as_offered(std::move(same), offers, in, in_caps);
    }
  }
  auto structure = choose_format(plain_caps(offers).get(), *proposal.format);
  const Size size = can.resizes ? choose_size(structure.get(), proposal, can.reframes) : in.size();
  if (can.converts || can.resizes) choose_colour(structure.get(), proposal, size);
  return as_offered(Owned<GstCaps>(gst_caps_new_full(structure.release(), nullptr)), offers, in,
                    in_caps);
}

}  // namespace clcam::gst

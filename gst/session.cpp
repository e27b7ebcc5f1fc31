#include "session.hpp"

#include <algorithm>
#include <chrono>

#include "metas.hpp"
#include "negotiation.hpp"
#include "reporting.hpp"
#include "results_meta.hpp"
#include "roles.hpp"

namespace clcam::gst {
namespace {

/// A live stream waits this long for new kernels, which is enough to load them from the cache.
constexpr std::chrono::milliseconds live_patience(20);

BoundFrame bind_input(Session::Input& input, GstBuffer* buffer, const FrameInfo& info,
                      RawLayout raw) try {
  Stream layout = input.stream.value();
  if (info.format->sample_bits() != layout.info.format->sample_bits())
    layout.strides[0] = static_cast<gint>(info.row_bytes(0));
  // v4l2src passes on no stride for Bayer, so the user may have to.
  if (raw.stride > 0) layout.strides[0] = raw.stride;
  return input.binder.bind(buffer, layout, info, Access::read);
} catch (const Error& error) {
  if (may_be_lost(buffer) && error.code() == Errc::invalid_argument) throw LostFrame(error.what());
  throw;
}

/// Downstream will assume GStreamer's defaults for what the caps leave out, and so must we.
Stream output_stream(const GstCaps* caps, const Abilities& can) {
  Stream stream = Stream::parse(caps);
  if (can.converts) stream.info = stream.info.with_defaults();
  return stream;
}

/// A mixed stream may never have an interlaced frame, which some handlers would refuse.
FrameInfo to_plan_for(FrameInfo info, const Stream& stream, const Abilities& can) {
  info.interlaced &= !stream.mixed || can.deinterlaces;
  return info;
}

/// Gives an output its share of the time of the frame that it is a part of.
void share_time(GstBuffer* out, std::size_t part, std::size_t parts, const GstVideoInfo& in) {
  if (!GST_BUFFER_DURATION_IS_VALID(out) && in.fps_n > 0)
    out->duration = gst_util_uint64_scale_int(GST_SECOND, in.fps_d, in.fps_n);
  const GstClockTime whole = out->duration;
  const bool is_known = GST_BUFFER_PTS_IS_VALID(out) && GST_CLOCK_TIME_IS_VALID(whole);
  if (part > 0) out->pts = is_known ? out->pts + whole * part / parts : GST_CLOCK_TIME_NONE;
  if (is_known) out->duration = whole * (part + 1) / parts - whole * part / parts;
  out->dts = GST_CLOCK_TIME_NONE;
  out->offset = out->offset_end = GST_BUFFER_OFFSET_NONE;
}

GstPad* source_pad(GstElement* element) { return GST_PAD(element->srcpads->data); }

}  // namespace

FrameInfo Session::Input::info() const {
  FrameInfo own = stream.value().info;
  own.orientation = orientation;
  return own;
}

Session::Session(GstElement* element, Handler& handler, OutputMemory memory)
    : element_(element),
      handler_(handler),
      parameters_(handler.parameters()),
      output_binder_(handler),
      outputs_(handler.device(), memory),
      overlays_(handler.device()) {}

Session::Input& Session::input(int number) {
  if (const auto known = inputs_.find(number); known != inputs_.end()) return known->second;
  return inputs_.emplace(number, Input{BufferBinder(handler_), Allocator(handler_.device())})
      .first->second;
}

void Session::keep_inputs(const std::vector<int>& numbers) {
  const auto is_gone = [&numbers](const auto& each) {
    return std::ranges::count(numbers, each.first) == 0;
  };
  if (std::erase_if(inputs_, is_gone) > 0) is_negotiated_ = false;
  if (const Parameter* list = handler_.type().parameter_for(Parameter::Role::inputs))
    handler_.set_numbers(list->name, {{numbers.begin(), numbers.end()}});
}

bool Session::has_any_caps() const {
  return std::ranges::any_of(inputs_, [](auto& each) { return each.second.stream.has_value(); });
}

void Session::set_input_caps(int number, GstCaps* caps) {
  Input& own = input(number);
  if (own.stream && gst_caps_is_equal(own.caps.get(), caps) != FALSE) return;
  own.stream.reset();
  own.stream = Stream::parse(caps);
  own.caps.reset(gst_caps_ref(caps));
  own.binder.drain();
  weaver_.reset();
  is_negotiated_ = false;
}

Handler::Request Session::describe_streams() const {
  Handler::Request request{parameters_, {}, {}};
  for (const auto& [number, input] : inputs_) {
    if (input.stream)
      request.inputs.push_back(
          {.frame = {to_plan_for(input.info(), *input.stream, handler_.type().abilities)},
           .number = number});
  }
  return request;
}

Handler::Input Session::describe_buffer(int number, GstBuffer* buffer,
                                        const Snapshot& parameters) const {
  const Input& input = inputs_.at(number);
  // Defaults follow the size in the caps, whatever is cropped or padded.
  FrameInfo info = parameters.interpret(input.info()).with_defaults();
  if (input.stream.value().mixed && !handler_.type().abilities.deinterlaces)
    info.interlaced = GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
  // A handler that cannot scale gets the visible part at the size in the caps.
  const Size size = handler_.type().abilities.resizes ? Size() : info.size();
  const Rect visible = visible_part(buffer, info.size());
  if (const GstVideoMeta* whole = layout_meta(buffer);
      whole != nullptr && gst_buffer_get_video_crop_meta(buffer) != nullptr) {
    info.width = static_cast<int>(whole->width);
    info.height = static_cast<int>(whole->height);
    info.validate();
  }
  return {{info}, visible, size, number};
}

FrameInfo Session::propose(const Snapshot& parameters) const {
  std::vector<FrameInfo> infos;
  std::vector<int> numbers;
  for (const auto& [number, input] : inputs_) {
    if (!input.stream) continue;
    infos.push_back(input.info());
    numbers.push_back(number);
  }
  return parameters.propose(infos, numbers);
}

/// Streams are joined at the rate of the fastest, as in GStreamer's own aggregators.
Rate Session::natural_rate(const Snapshot& parameters) const {
  Rate rate;
  for (const auto& [number, input] : inputs_) {
    if (!input.stream) continue;
    const GstVideoInfo& video = input.stream->video;
    if (gst_util_fraction_compare(video.fps_n, video.fps_d, rate.frames, rate.seconds) > 0)
      rate = {video.fps_n, video.fps_d};
  }
  if (handler_.type().abilities.joins_streams()) return rate.frames > 0 ? rate : Rate{25, 1};
  gst_util_fraction_multiply(rate.frames, rate.seconds,
                             parameters.parts(std::array{first_input().info()}), 1, &rate.frames,
                             &rate.seconds);
  return rate;
}

int Session::delay(const Snapshot& parameters) const {
  return has_any_caps() ? parameters.reach(first_input().info()).after : 0;
}

const Session::Input& Session::first_input() const {
  const auto first =
      std::ranges::find_if(inputs_, [](auto& each) { return each.second.stream.has_value(); });
  if (first == inputs_.end()) fail(Errc::invalid_argument, "no input has caps");
  return first->second;
}

bool Session::is_flushing() const {
  if (GST_PAD_IS_FLUSHING(source_pad(element_))) return true;
  // One of several pads also flushes as it is removed.
  const auto flushes = [](GstElement*, GstPad* pad, gpointer) -> gboolean {
    return GST_PAD_IS_FLUSHING(pad) ? TRUE : FALSE;
  };
  return gst_element_foreach_sink_pad(element_, flushes, nullptr) != FALSE;
}

bool Session::is_live() const {
  const auto is_not_live = [](GstElement*, GstPad* pad, gpointer) -> gboolean {
    const Owned<GstQuery> query(gst_query_new_latency());
    gboolean live = FALSE;
    if (gst_pad_peer_query(pad, query.get()) != FALSE)
      gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
    return live != FALSE ? FALSE : TRUE;
  };
  return gst_element_foreach_sink_pad(element_, is_not_live, nullptr) == FALSE;
}

bool Session::update_parameters(const Buffers& next) {
  if (is_negotiated_ && handler_.parameters() == parameters_) return is_lagging_ = false;
  Handler::Request request = describe_streams();
  if (request.inputs.empty()) return false;
  try {
    std::vector<Handler::Input> inputs;
    for (const auto& [number, buffer] : next)
      inputs.push_back(describe_buffer(number, buffer, handler_.parameters()));
    if (!inputs.empty()) request.inputs = inputs;
  } catch (const Error&) {
    // The trial on the caps says the same.
  }
  const auto deadline = std::chrono::steady_clock::now() + (is_lagging_ ? 0 : 1) * live_patience;
  request.keep_waiting = [&, live = std::optional<bool>()]() mutable {
    // After new caps there are no old kernels to go on with, so even a live stream waits.
    if (!live) live = is_negotiated_ && is_live();
    return !is_flushing() && (!*live || std::chrono::steady_clock::now() < deadline);
  };
  const auto changes_output = [this](const Snapshot& other) {
    return !is_negotiated_ || propose(other) != propose(parameters_) ||
           natural_rate(other) != natural_rate(parameters_);
  };
  const bool is_interlaced = request.inputs.front().frame.info.interlaced;
  const Snapshot working = handler_.working_parameters(request, [&](const Snapshot& candidate) {
    Stream out = changes_output(candidate)
                     ? output_stream(choose_output(candidate, possible_outputs().get()).get(),
                                     handler_.type().abilities)
                     : out_;
    out.info.interlaced &= is_interlaced;
    return out.info;
  });
  const bool renegotiates = working != parameters_ && changes_output(working);
  parameters_ = working;
  is_lagging_ = working != handler_.parameters();
  return renegotiates;
}

Owned<GstCaps> Session::possible_outputs() const {
  const auto ours = transform_caps(handler_.type(), GST_PAD_SINK, first_input().caps.get());
  return Owned<GstCaps>(gst_pad_peer_query_caps(source_pad(element_), ours.get()));
}

Owned<GstCaps> Session::choose_output(const Snapshot& parameters, GstCaps* offers) const {
  const Input& first = first_input();
  return gst::choose_output(handler_.type(), propose(parameters), first.caps.get(), first.info(),
                            natural_rate(parameters), offers);
}

void Session::set_output_caps(const GstCaps* caps) {
  const Stream out = output_stream(caps, handler_.type().abilities);
  // A new crop or turn changes only the output, and must not cost the handler its history.
  if (!is_negotiated_) reset();
  out_ = out;
  is_negotiated_ = true;
  drain();
  output_binder_.drain();
  outputs_.reset(out_);
  if (is_idle() && !only_measures()) return;
  Handler::Request request = describe_streams();
  request.output.info = to_plan_for(out_.info, out_, handler_.type().abilities);
  request.keep_waiting = [] { return false; };
  handler_.prepare(request);
}

void Session::note_downstream(GstQuery* allocation) {
  downstream_reads_video_meta_ =
      allocation != nullptr &&
      gst_query_find_allocation_meta(allocation, GST_VIDEO_META_API_TYPE, nullptr) != FALSE;
}

void Session::propose_allocation(int number, GstQuery* allocation) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(allocation, &caps, nullptr);
  if (!has_dma_buf_feature(caps, 0))
    input(number).allocator.offer(allocation, std::min(delay(parameters_), 1));
  gst_query_add_allocation_meta(allocation, GST_VIDEO_META_API_TYPE, nullptr);
  if (handler_.type().abilities.draws_overlays)
    gst_query_add_allocation_meta(allocation, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, nullptr);
  // A mosaic cannot be resampled to begin at an odd offset.
  if (!handler_.type().abilities.takes_raw &&
      gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-bayer") == FALSE)
    gst_query_add_allocation_meta(allocation, GST_VIDEO_CROP_META_API_TYPE, nullptr);
}

std::string Session::caps_warning() const {
  const Format& format = *first_input().info().format;
  if (!handler_.type().abilities.takes_raw || format.model != Model::bayer ||
      !format.name.ends_with('p') || parameters_.raw_layout().has_packing || format.depth > 12) {
    return {};
  }
  return text(format.name, " is read as MIPI's packing, but cameras give that name to others too; ",
              "set packing to mipi, to gige for tcamsrc, or to lsb for ic4src");
}

bool Session::is_idle() const try {
  return is_negotiated_ && handler_.type().abilities.most_inputs == 1 &&
         !outputs_.promises_device_memory() &&
         (first_input().stream.value().dma_buf || !outputs_.promises_dma_buf()) &&
         (only_measures() || parameters_.is_idle(first_input().info(), out_.info));
} catch (const Error&) {
  // Processing says what is wrong with the properties.
  return false;
}

bool Session::can_pass(GstBuffer* buffer) const {
  const bool has_meta = layout_meta(buffer) != nullptr;
  // Downstream would not know the stride that the user has given.
  if (!has_meta && parameters_.raw_layout().stride > 0) return false;
  return is_idle() && gst_buffer_get_video_crop_meta(buffer) == nullptr &&
         ((has_meta && downstream_reads_video_meta_) ||
          first_input().stream.value().has_default_layout(buffer));
}

Handler::Request Session::bind_inputs(const Buffers& in, std::vector<BoundFrame>& sources) {
  Handler::Request request{parameters_, {}, {out_.info}};
  request.keep_waiting = [this] { return !is_flushing(); };
  for (const auto& [number, buffer] : in) {
    Handler::Input& own = request.inputs.emplace_back(describe_buffer(number, buffer, parameters_));
    own.frame = sources
                    .emplace_back(
                        bind_input(input(number), buffer, own.frame.info, parameters_.raw_layout()))
                    .frame;
  }
  if (in.empty()) return request;
  request.timestamp_ns = static_cast<std::int64_t>(GST_BUFFER_PTS(in.front().second));
  request.output.info.interlaced &= sources.front().frame.info.interlaced;
  return request;
}

void Session::fill_roles(Handler::Request& request, const Buffers& in, GstBuffer* shown) {
  using Role = Parameter::Role;
  const HandlerType& type = handler_.type();
  Snapshot filled = filled_ && filled_->first == parameters_ ? filled_->second : parameters_;
  if (type.parameter_for(Role::regions) != nullptr) {
    NumberRows regions;
    for (std::size_t i = 0; i < in.size(); ++i)
      add_regions(regions, parameters_, in[i].second, request.inputs[i]);
    filled = with_role(filled, Role::regions, regions);
  }
  if (type.abilities.draws_overlays)
    filled = with_role(filled, Role::overlays, overlays_.add_to(request, shown));
  if (type.abilities.deinterlaces)
    filled = with_role(filled, Role::field_order,
                       field_order_of(shown, input().stream.value(), plays_backwards));
  filled_ = {parameters_, filled};
  request.parameters = filled;
}

Session::Outputs Session::process(const Buffers& in, GstBuffer* shown, const NextOutput& next) {
  std::vector<BoundFrame> sources;
  Handler::Request request = bind_inputs(in, sources);
  fill_roles(request, in, shown);
  std::vector<FrameInfo> infos;
  infos.reserve(sources.size());
  for (const BoundFrame& source : sources) infos.push_back(source.frame.info);
  const int parts = request.parameters.parts(infos);

  Outputs outputs;
  for (int part = 0; part < parts; ++part) {
    if (part > 0)
      request.parameters = with_role(request.parameters, Parameter::Role::part, 1.0 * part);
    GstBuffer* out = next(part + 1 == parts);
    BoundFrame output = output_binder_.bind(out, out_, request.output.info, Access::write);
    request.output = output.frame;
    const Results& results = outputs.emplace_back(out, handler_.process(request)).second;
    if (output.loan) {
      // Downstream's own memory carries no event, so the pixels must be there before the push.
      output.loan->deliver();
      output.loan.reset();
      output.given_back.get();
    }
    if (std::ranges::any_of(handler_.type().parameters, &Parameter::read_only))
      add_results_meta(out, element_) = results;
    if (only_measures()) post_results(element_, results);
  }
  return outputs;
}

void Session::join(const Buffers& in, const NextOutput& next) {
  std::vector<std::pair<int, GstClockTime>> times;
  for (const auto& [number, buffer] : in) times.emplace_back(number, GST_BUFFER_PTS(buffer));
  // A network has no use for the same frames again.
  if (std::exchange(last_joined_, times) == times && out_.info.is_data()) return;
  for (const auto& [out, results] : process(in, nullptr, next)) {
    add_tensor_meta(out, handler_.type(), results, in);
    for (int i = 0; !out_.info.is_data() && i < std::ssize(in); ++i) {
      const auto [number, buffer] = in[i];
      carry_regions_over(results, i, visible_part(buffer, input(number).info().size()), buffer,
                         out);
    }
  }
}

void Session::measure(GstBuffer* buffer) {
  // The meta comes first, since the buffer is not writable while the device reads it.
  std::optional<Results>& results = add_results_meta(buffer, element_);
  std::vector<BoundFrame> sources;
  results = handler_.process(bind_inputs({{0, buffer}}, sources));
  sources.clear();
  post_results(element_, *results);
}

bool Session::transform(GstBuffer* in, const NextOutput& next) {
  GstBuffer* shown = awaiting_output_.empty() ? in : awaiting_output_.front().get();
  // At the end of a stream, its last frame stands in for those that would have followed.
  const Outputs outputs = process({{0, in != nullptr ? in : last_input_.get()}}, shown, next);
  const int frames_later = delay(parameters_);
  if (in != nullptr && frames_later > 0) {
    // The handler has a copy of the pixels, so upstream can have its buffers back.
    awaiting_output_.emplace_back(gst_buffer_copy_region(in, GST_BUFFER_COPY_METADATA, 0, -1));
    last_input_.reset(gst_buffer_ref(in));
  }
  if (std::cmp_less(calls_++, frames_later)) return false;
  const Stream& from = input().stream.value();
  for (std::size_t part = 0; part < outputs.size(); ++part) {
    const auto& [out, results] = outputs[part];
    carry_over(results, shown, from, out, out_, handler_.type().abilities.draws_overlays);
    if (outputs.size() > 1)
      share_time(out, plays_backwards ? outputs.size() - 1 - part : part, outputs.size(),
                 from.video);
    if (part > 0) GST_BUFFER_FLAG_UNSET(out, GST_BUFFER_FLAG_DISCONT);
  }
  if (!awaiting_output_.empty()) awaiting_output_.pop_front();
  return true;
}

Owned<GstBuffer> Session::whole_frame(Owned<GstBuffer> buffer) {
  Input& own = input();
  if (!own.stream || !own.stream->alternate) return buffer;
  return weaver_.add(std::move(buffer), *own.stream, own.allocator);
}

void Session::reset() {
  handler_.reset();
  weaver_.reset();
  awaiting_output_.clear();
  last_input_.reset();
  calls_ = 0;
  last_joined_.clear();
}

void Session::drain() {
  for (auto& [number, input] : inputs_) input.binder.drain();
}

}  // namespace clcam::gst

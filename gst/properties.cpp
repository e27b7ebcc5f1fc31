#include "properties.hpp"

#include <gst/base/gstaggregator.h>
#include <gst/video/video.h>

#include "reporting.hpp"
#include "state.hpp"

namespace clcam::gst {
namespace {

enum PropertyId : guint {
  device_property = 1,
  profile_property,
  stats_property,
  output_memory_property,
  post_messages_property,
  ignore_inactive_pads_property,
  first_parameter
};

GType output_memory_type() {
  static constexpr std::array<GEnumValue, 4> values{
      {{0, "auto", "auto"}, {1, "dma-buf", "dma-buf"}, {2, "device", "device"}, {}}};
  static const GType type = g_enum_register_static("ClcamOutputMemory", values.data());
  return type;
}

GType enum_type(const HandlerType& type, const Parameter& parameter) {
  if (parameter.is_orientation) return GST_TYPE_VIDEO_ORIENTATION_METHOD;
  // A registered type lives as long as the process, and so must its values.
  auto* values = g_new0(GEnumValue, parameter.choices.size() + 1);
  for (std::size_t i = 0; i < parameter.choices.size(); ++i) {
    const char* name = parameter.choices[i].c_str();
    values[i] = {static_cast<gint>(i), name, name};
  }
  return g_enum_register_static(text("Clcam-", type.name, '-', parameter.name).c_str(), values);
}

GParamSpec* new_param_spec(const HandlerType& type, const Parameter& parameter) {
  using enum Parameter::Kind;
  const char* name = parameter.name.c_str();
  const char* blurb = parameter.description.c_str();
  const int tunable = G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING |
                      (parameter.kind == text ? 0 : GST_PARAM_CONTROLLABLE);
  const auto flags = static_cast<GParamFlags>(parameter.read_only() ? G_PARAM_READABLE : tunable);
  if (parameter.kind == text) return g_param_spec_string(name, name, blurb, "", flags);
  const double initial = std::get<double>(parameter.initial);
  switch (parameter.kind) {
    case flag:
      return g_param_spec_boolean(name, name, blurb, initial != 0 ? TRUE : FALSE, flags);
    case integer:
      return g_param_spec_int(name, name, blurb, static_cast<gint>(parameter.minimum),
                              static_cast<gint>(parameter.maximum), static_cast<gint>(initial),
                              flags);
    case color:
      return g_param_spec_uint(name, name, blurb, 0, G_MAXUINT, static_cast<guint>(initial), flags);
    case choice:
      return g_param_spec_enum(name, name, blurb, enum_type(type, parameter),
                               static_cast<gint>(initial), flags);
    default:
      return g_param_spec_double(name, name, blurb, parameter.minimum, parameter.maximum, initial,
                                 flags);
  }
}

Value from_gvalue(const GValue* value) {
  if (G_VALUE_HOLDS_STRING(value)) {
    const gchar* written = g_value_get_string(value);
    return written != nullptr ? written : "";
  }
  if (G_VALUE_HOLDS_BOOLEAN(value)) return g_value_get_boolean(value) != FALSE ? 1.0 : 0.0;
  if (G_VALUE_HOLDS_ENUM(value)) return static_cast<double>(g_value_get_enum(value));
  GValue number = G_VALUE_INIT;
  g_value_transform(value, g_value_init(&number, G_TYPE_DOUBLE));
  return g_value_get_double(&number);
}

void to_gvalue(const Value& value, GValue* result) {
  if (const auto* written = std::get_if<std::string>(&value)) {
    g_value_set_string(result, written->c_str());
  } else if (G_VALUE_HOLDS_BOOLEAN(result)) {
    g_value_set_boolean(result, std::get<double>(value) != 0 ? TRUE : FALSE);
  } else if (G_VALUE_HOLDS_ENUM(result)) {
    g_value_set_enum(result, static_cast<gint>(std::get<double>(value)));
  } else {
    GValue number = G_VALUE_INIT;
    g_value_set_double(g_value_init(&number, G_TYPE_DOUBLE), std::get<double>(value));
    g_value_transform(&number, result);
  }
}

/// `device` may be null.
GstStructure* new_stats(const Statistics& statistics, const Device* device, bool profiling) {
  GstStructure* stats =
      gst_structure_new("clcam-stats", "device", G_TYPE_STRING,
                        device != nullptr ? device->info().name.c_str() : "", nullptr);
  const auto count = [stats](const char* name, guint64 value) {
    gst_structure_set(stats, name, G_TYPE_UINT64, value, nullptr);
  };
  count("frames", statistics.frames);
  count("uploads", statistics.uploads);
  count("downloads", statistics.downloads);
  count("imports", statistics.imports);
  count("mappings", statistics.mappings);
  count("allocations", device != nullptr ? device->allocations() : 0);
  count("compiles", device != nullptr ? device->compiles() : 0);
  if (profiling) {
    count("kernel-time", statistics.kernel_ns);
    gst_structure_set(stats, "megapixels-per-second", G_TYPE_DOUBLE,
                      statistics.megapixels_per_second(), nullptr);
  }
  return stats;
}

/// A setter cannot fail. So a bad value stops the next start, or is skipped with a warning. A
/// handler that fails closed is told, and hides everything until the property is set again.
void set_parameter(GObject* element, const std::string& name, const Value& value) {
  State& state = state_of(element);
  const Parameter* refusal = state.handler.type().parameter_for(Parameter::Role::refusal);
  std::optional<Error> error;
  try {
    state.handler.set(name, value);
  } catch (const Error& caught) {
    error = caught;
  }
  std::unique_lock lock(state.mutex);
  if (!error) state.refused.erase(name);
  if (error && (!state.started || refusal != nullptr)) state.refused.insert_or_assign(name, *error);
  if (refusal != nullptr) state.handler.set(refusal->name, state.refused.empty() ? 0.0 : 1.0);
  if (!error || !state.started) return;
  lock.unlock();
  forget_posts(element);
  post(element, GST_MESSAGE_WARNING, error->cause(),
       text(error->what(), refusal != nullptr ? " (hiding the whole picture until that is mended)"
                                              : " (keeping the old value)"));
}

void set_property(GObject* element, guint id, const GValue* value, GParamSpec* spec) {
  if (id >= first_parameter) return set_parameter(element, spec->name, from_gvalue(value));
  if (id == ignore_inactive_pads_property)
    return gst_aggregator_set_ignore_inactive_pads(GST_AGGREGATOR(element),
                                                   g_value_get_boolean(value));
  State& state = state_of(element);
  const std::lock_guard lock(state.mutex);
  if (id == device_property) state.selector = std::get<std::string>(from_gvalue(value));
  if (id == profile_property) state.profiling = g_value_get_boolean(value) != FALSE;
  if (id == output_memory_property)
    state.output_memory = static_cast<OutputMemory>(g_value_get_enum(value));
  if (id == post_messages_property) state.posts_messages = g_value_get_boolean(value) != FALSE;
  state.handler.set_profiling(state.profiling);
}

void get_parameter(GObject* element, const std::string& name, GValue* value) try {
  to_gvalue(state_of(element).handler.get(name), value);
} catch (const Error& error) {
  post(element, GST_MESSAGE_ERROR, error.cause(), error.what());
}

void get_property(GObject* element, guint id, GValue* value, GParamSpec* spec) {
  if (id >= first_parameter) return get_parameter(element, spec->name, value);
  if (id == ignore_inactive_pads_property)
    return g_value_set_boolean(value,
                               gst_aggregator_get_ignore_inactive_pads(GST_AGGREGATOR(element)));
  State& state = state_of(element);
  const std::lock_guard lock(state.mutex);
  if (id == device_property) to_gvalue(state.selector, value);
  if (id == profile_property) g_value_set_boolean(value, state.profiling ? TRUE : FALSE);
  if (id == output_memory_property) g_value_set_enum(value, static_cast<gint>(state.output_memory));
  if (id == post_messages_property) g_value_set_boolean(value, state.posts_messages ? TRUE : FALSE);
  if (id == stats_property) {
    g_value_take_boxed(value,
                       new_stats(*state.handler.statistics(), state.device.get(), state.profiling));
  }
}

/// A pad's properties are kept by its element's handler, like all others.
template <class Use>
void with_pad_parameter(GObject* pad, GParamSpec* spec, const Use& use) {
  GstElement* element = gst_pad_get_parent_element(GST_PAD(pad));
  if (element == nullptr) return;
  use(G_OBJECT(element), text(spec->name, '[', input_number(GST_PAD(pad)), ']'));
  gst_object_unref(element);
}

}  // namespace

int input_number(GstPad* pad) {
  const std::string name = take_string(gst_pad_get_name(pad));
  return static_cast<int>(g_ascii_strtoll(name.c_str() + name.find('_') + 1, nullptr, 10));
}

void forget_refusals_of_absent_pads(GstElement* element) {
  State& state = state_of(element);
  std::unique_lock lock(state.mutex);
  auto refused = state.refused;
  lock.unlock();
  for (const auto& [name, error] : refused) {
    const std::size_t bracket = name.find('[');
    if (bracket == std::string::npos) continue;
    const std::string pad = "sink_" + name.substr(bracket + 1, name.size() - bracket - 2);
    if (Owned<GstPad>(gst_element_get_static_pad(element, pad.c_str()))) continue;
    const std::lock_guard again(state.mutex);
    state.refused.erase(name);
  }
}

void install_pad_properties(GObjectClass* klass, const HandlerType& type) {
  klass->set_property = [](GObject* pad, guint, const GValue* value, GParamSpec* spec) {
    with_pad_parameter(pad, spec, [value](GObject* element, const std::string& name) {
      set_parameter(element, name, from_gvalue(value));
    });
  };
  klass->get_property = [](GObject* pad, guint, GValue* value, GParamSpec* spec) {
    with_pad_parameter(pad, spec, [value](GObject* element, const std::string& name) {
      get_parameter(element, name, value);
    });
  };
  guint id = first_parameter;
  for (const Parameter& parameter : type.parameters) {
    if (parameter.is_per_input && !parameter.library_only)
      g_object_class_install_property(klass, id++, new_param_spec(type, parameter));
  }
}

void install_properties(GObjectClass* klass, const HandlerType& type) {
  klass->set_property = set_property;
  klass->get_property = get_property;
  const auto when_ready = static_cast<GParamFlags>(G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY);
  const auto any_time = static_cast<GParamFlags>(G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING);
  g_object_class_install_property(
      klass, device_property,
      g_param_spec_string("device", "device",
                          "OpenCL device: an index or part of a name. If empty, $CLCAM_DEVICE or "
                          "the best device",
                          "", when_ready));
  g_object_class_install_property(
      klass, profile_property,
      g_param_spec_boolean("profile", "profile", "Add kernel time to the statistics", FALSE,
                           any_time));
  g_object_class_install_property(
      klass, stats_property,
      g_param_spec_boxed("stats", "stats", "The device, and counts of frames and transfers",
                         GST_TYPE_STRUCTURE, G_PARAM_READABLE));
  g_object_class_install_property(
      klass, output_memory_property,
      g_param_spec_enum("output-memory", "output-memory",
                        "auto is what downstream asks for. dma-buf gives dma-bufs under any caps. "
                        "device uploads even where there is no other work",
                        output_memory_type(), 0, when_ready));
  if (type.abilities.only_measures) {
    g_object_class_install_property(
        klass, post_messages_property,
        g_param_spec_boolean("post-messages", "post-messages",
                             "Wait for each frame's results, and post them on the bus", TRUE,
                             any_time));
  }
  if (type.abilities.joins_streams()) {
    g_object_class_install_property(
        klass, ignore_inactive_pads_property,
        g_param_spec_boolean(
            "ignore-inactive-pads", "ignore-inactive-pads",
            "In a live pipeline, do not wait for pads that have never had a buffer", FALSE,
            any_time));
  }
  guint id = first_parameter;
  for (const Parameter& parameter : type.parameters) {
    if (parameter.library_only || parameter.is_per_input || parameter.is_list) continue;
    g_object_class_install_property(klass, id++, new_param_spec(type, parameter));
  }
}

}  // namespace clcam::gst

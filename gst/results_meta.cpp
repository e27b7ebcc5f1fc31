#include "results_meta.hpp"

#include <clcam-gst.h>

#include <algorithm>

#include "state.hpp"

namespace clcam::gst {
namespace {

struct ResultsMeta : ClcamGstResultsMeta {
  std::optional<Results>* results;
};

gboolean get_numbers(const ClcamGstResultsMeta* meta, const char* name, double* values, size_t room,
                     size_t* count) try {
  const std::optional<Results>& results = *static_cast<const ResultsMeta*>(meta)->results;
  if (!results) return FALSE;
  const auto all = results->numbers(name);
  std::copy_n(all.begin(), std::min(room, all.size()), values);
  *count = all.size();
  return TRUE;
} catch (const std::exception& error) {
  GST_WARNING("%s", error.what());
  return FALSE;
}

const GstMetaInfo* meta_info() {
  static std::array<const gchar*, 1> no_tags{};
  static const GstMetaInfo* info = gst_meta_register(
      gst_meta_api_type_register(CLCAM_GST_RESULTS_META_API, no_tags.data()), "ClcamResultsMeta",
      sizeof(ResultsMeta), [](GstMeta*, gpointer, GstBuffer*) -> gboolean { return TRUE; },
      [](GstMeta* meta, GstBuffer*) { delete reinterpret_cast<ResultsMeta*>(meta)->results; },
      [](GstBuffer* to, GstMeta* meta, GstBuffer*, GQuark, gpointer) -> gboolean {
        const auto& from = *reinterpret_cast<ResultsMeta*>(meta);
        add_results_meta(to, from.element) = *from.results;
        return TRUE;
      });
  return info;
}

template <class Number>
void set_array(GstStructure* structure, const char* name, const std::vector<Number>& numbers) {
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, numbers.size());
  for (const Number number : numbers) {
    GValue item = G_VALUE_INIT;
    if constexpr (std::is_same_v<Number, double>) {
      g_value_set_double(g_value_init(&item, G_TYPE_DOUBLE), number);
    } else if constexpr (std::is_same_v<Number, gint>) {
      g_value_set_int(g_value_init(&item, G_TYPE_INT), number);
    } else {
      g_value_set_uint64(g_value_init(&item, G_TYPE_UINT64), number);
    }
    gst_value_array_append_and_take_value(&array, &item);
  }
  gst_structure_take_value(structure, name, &array);
}

void set_results(GstStructure* structure, const HandlerType& type, const Results& results) {
  for (const Parameter& parameter : type.parameters) {
    const char* name = parameter.name.c_str();
    if (parameter.is_list) {
      set_array(structure, name, results.numbers(name));
    } else if (parameter.read_only()) {
      gst_structure_set(structure, name, G_TYPE_DOUBLE, results.number(name), nullptr);
    }
  }
}

}  // namespace

std::optional<Results>& add_results_meta(GstBuffer* buffer, const void* element) {
  auto* meta = reinterpret_cast<ResultsMeta*>(gst_buffer_add_meta(buffer, meta_info(), nullptr));
  meta->element = element;
  meta->get_numbers = get_numbers;
  meta->results = new std::optional<Results>;
  return *meta->results;
}

void add_tensor_meta(GstBuffer* buffer, const HandlerType& type, const Results& results,
                     const std::vector<std::pair<int, GstBuffer*>>& inputs) {
  const Parameter* sources = type.parameter_for(Parameter::Role::sources);
  if (sources == nullptr) return;
  static std::array<const gchar*, 1> no_tags{};
  [[maybe_unused]] static const GstMetaInfo* info =
      gst_meta_register_custom(CLCAM_GST_TENSOR_META, no_tags.data(), nullptr, nullptr, nullptr);
  GstStructure* structure =
      gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, CLCAM_GST_TENSOR_META));
  set_results(structure, type, results);
  std::vector<gint> pads;
  std::vector<GstClockTime> times;
  for (const double source : results.numbers(sources->name)) {
    const auto input =
        std::ranges::find(inputs, pads.emplace_back(source), &std::pair<int, GstBuffer*>::first);
    times.push_back(input != inputs.end() ? GST_BUFFER_PTS(input->second) : GST_CLOCK_TIME_NONE);
  }
  set_array(structure, sources->name.c_str(), pads);
  set_array(structure, "timestamps", times);
  if (std::ranges::max(pads) < 0) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_GAP);
}

void post_results(GstElement* element, const Results& results) {
  const State& state = state_of(element);
  if (!state.posts_messages) return;
  const HandlerType& type = state.handler.type();
  Owned<GstStructure> structure(
      gst_structure_new(text("clcam-", type.name).c_str(), "timestamp", G_TYPE_UINT64,
                        static_cast<guint64>(results.timing().timestamp_ns), nullptr));
  set_results(structure.get(), type, results);
  gst_element_post_message(element,
                           gst_message_new_element(GST_OBJECT(element), structure.release()));
}

}  // namespace clcam::gst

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

void set_array(GstStructure* structure, const char* name, const std::vector<double>& numbers) {
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, numbers.size());
  for (const double number : numbers) {
    GValue item = G_VALUE_INIT;
    g_value_set_double(g_value_init(&item, G_TYPE_DOUBLE), number);
    gst_value_array_append_and_take_value(&array, &item);
  }
  gst_structure_take_value(structure, name, &array);
}

}  // namespace

std::optional<Results>& add_results_meta(GstBuffer* buffer, const void* element) {
  auto* meta = reinterpret_cast<ResultsMeta*>(gst_buffer_add_meta(buffer, meta_info(), nullptr));
  meta->element = element;
  meta->get_numbers = get_numbers;
  meta->results = new std::optional<Results>;
  return *meta->results;
}

void post_results(GstElement* element, const Results& results) {
  const State& state = state_of(element);
  if (!state.posts_messages) return;
  const HandlerType& type = state.handler.type();
  Owned<GstStructure> structure(
      gst_structure_new(text("clcam-", type.name).c_str(), "timestamp", G_TYPE_UINT64,
                        static_cast<guint64>(results.timing().timestamp_ns), nullptr));
  for (const Parameter& parameter : type.parameters) {
    const char* name = parameter.name.c_str();
    if (parameter.is_list) {
      set_array(structure.get(), name, results.numbers(name));
    } else if (parameter.read_only()) {
      gst_structure_set(structure.get(), name, G_TYPE_DOUBLE, results.number(name), nullptr);
    }
  }
  gst_element_post_message(element,
                           gst_message_new_element(GST_OBJECT(element), structure.release()));
}

}  // namespace clcam::gst

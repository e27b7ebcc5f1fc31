#include "results_meta.hpp"

#include <clcam-gst.h>

#include <algorithm>

#include "handles.hpp"

namespace clcam::gst {
namespace {

struct ResultsMeta : ClcamGstResultsMeta {
  const Results* results;
};

gboolean get_numbers(const ClcamGstResultsMeta* meta, const char* name, double* values, size_t room,
                     size_t* count) try {
  const auto all = static_cast<const ResultsMeta*>(meta)->results->numbers(name);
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
        add_results_meta(to, from.element, *from.results);
        return TRUE;
      });
  return info;
}

}  // namespace

void add_results_meta(GstBuffer* buffer, const void* element, const Results& results) {
  auto* meta = reinterpret_cast<ResultsMeta*>(gst_buffer_add_meta(buffer, meta_info(), nullptr));
  meta->element = element;
  meta->get_numbers = get_numbers;
  meta->results = new Results(results);
}

}  // namespace clcam::gst

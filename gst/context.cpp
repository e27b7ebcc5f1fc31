#include "context.hpp"

#include <clcam-gst.h>

#include "clcam/c_handles.hpp"
#include "handles.hpp"

namespace clcam::gst {
namespace {

constexpr const char* context_type = CLCAM_GST_CONTEXT_TYPE;

Owned<GstContext> new_context(std::shared_ptr<Device> device) {
  const std::unique_ptr<clcam_device, void (*)(clcam_device*)> handle(
      new_c_handle(std::move(device)), clcam_device_release);
  return Owned<GstContext>(clcam_gst_context_new(handle.get(), FALSE));
}

std::shared_ptr<Device> device_in(const GstContext* context, const std::string& selector) {
  const clcam_device* handle = context != nullptr ? clcam_gst_context_get_device(context) : nullptr;
  return handle != nullptr && device_of(*handle)->matches(selector) ? device_of(*handle) : nullptr;
}

std::shared_ptr<Device> from_own_context(GstElement* element, const std::string& selector) {
  return device_in(Owned<GstContext>(gst_element_get_context(element, context_type)).get(),
                   selector);
}

std::shared_ptr<Device> from_neighbour(GstPad* pad, const std::string& selector) {
  const Owned<GstQuery> query(gst_query_new_context(context_type));
  GstContext* context = nullptr;
  if (gst_pad_peer_query(pad, query.get()) != FALSE) gst_query_parse_context(query.get(), &context);
  return device_in(context, selector);
}

}  // namespace

std::shared_ptr<Device> find_device(GstElement* element, const std::string& selector) {
  if (auto device = from_own_context(element, selector)) return device;
  for (const GList* pads : {element->srcpads, element->sinkpads}) {
    if (pads == nullptr) continue;
    if (auto device = from_neighbour(GST_PAD(pads->data), selector)) return device;
  }
  gst_element_post_message(element,
                           gst_message_new_need_context(GST_OBJECT(element), context_type));
  if (auto device = from_own_context(element, selector)) return device;

  auto device = Device::open(selector);
  auto context = new_context(device);
  gst_element_set_context(element, context.get());
  gst_element_post_message(element,
                           gst_message_new_have_context(GST_OBJECT(element), context.release()));
  return device;
}

bool offer_device(GstQuery* query, std::shared_ptr<Device> device) {
  const gchar* type = nullptr;
  if (!device || GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT ||
      gst_query_parse_context_type(query, &type) == FALSE || g_strcmp0(type, context_type) != 0) {
    return false;
  }
  gst_query_set_context(query, new_context(std::move(device)).get());
  return true;
}

}  // namespace clcam::gst

#include "context.hpp"

#include "handles.hpp"

namespace clcam::gst {
namespace {

constexpr const char* context_type = "clcam.device";

using ClcamSharedDevice = std::shared_ptr<Device>;
ClcamSharedDevice* copy_device(ClcamSharedDevice* device) { return new ClcamSharedDevice(*device); }
void free_device(ClcamSharedDevice* device) { delete device; }
G_DEFINE_BOXED_TYPE(ClcamSharedDevice, shared_device, copy_device, free_device)

Owned<GstContext> new_context(std::shared_ptr<Device> device) {
  Owned<GstContext> context(gst_context_new(context_type, FALSE));
  gst_structure_set(gst_context_writable_structure(context.get()), "device",
                    shared_device_get_type(), &device, nullptr);
  return context;
}

std::shared_ptr<Device> device_in(const GstContext* context, const std::string& selector) {
  if (context == nullptr) return nullptr;
  const GValue* value = gst_structure_get_value(gst_context_get_structure(context), "device");
  if (value == nullptr || G_VALUE_TYPE(value) != shared_device_get_type()) return nullptr;
  const auto& device = *static_cast<ClcamSharedDevice*>(g_value_get_boxed(value));
  return device->matches(selector) ? device : nullptr;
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

bool answer_context_query(GstQuery* query, std::shared_ptr<Device> device) {
  const gchar* type = nullptr;
  if (!device || GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT ||
      gst_query_parse_context_type(query, &type) == FALSE || g_strcmp0(type, context_type) != 0) {
    return false;
  }
  gst_query_set_context(query, new_context(std::move(device)).get());
  return true;
}

}  // namespace clcam::gst

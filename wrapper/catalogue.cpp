// The C API's devices, handlers and parameters.
#include "boundary.hpp"
#include "clcam/c_handles.hpp"

using namespace clcam;
using namespace clcam::c;

namespace {

static_assert(static_cast<int>(DeviceKind::other) == CLCAM_OTHER_DEVICE &&
              static_cast<int>(Parameter::Kind::text) == CLCAM_TEXT);

template <class List>
const auto& item(const List& list, int index, const char* what) {
  if (index < 0 || std::cmp_greater_equal(index, list.size())) {
    fail(Errc::invalid_argument, "there is no ", what, ' ', index, "; there are ", list.size());
  }
  return list[index];
}

void describe(const DeviceInfo& device, clcam_device_info* result) {
  clcam_device_info info{};
  copy_text(info.name, device.name);
  copy_text(info.platform, device.platform);
  info.max_allocation = device.max_allocation;
  info.kind = static_cast<clcam_device_kind>(device.kind);
  info.shares_host_memory = device.shares_host_memory ? 1 : 0;
  info.imports_dma_buf = device.dma_buf != DmaBufPath::map_and_copy ? 1 : 0;
  info.compute_units = static_cast<int>(device.compute_units);
  write_struct(result, "the device info", info);
}

}  // namespace

int clcam_device_count() {
  int count = 0;
  guarded([&] { count = static_cast<int>(Device::list().size()); });
  return count;
}

clcam_status clcam_device_describe(int index, clcam_device_info* info) {
  return guarded([&] { describe(item(Device::list(), index, "device"), info); });
}

clcam_status clcam_device_open(const char* selector, clcam_device** device) {
  return create(
      device, [&] { return new clcam_device{Device::open(selector != nullptr ? selector : "")}; });
}

clcam_status clcam_device_adopt(_cl_command_queue* queue, clcam_device** device) {
  return create(device, [&] { return new clcam_device{Device::adopt(queue)}; });
}

clcam_status clcam_device_get_info(const clcam_device* device, clcam_device_info* info) {
  return guarded([&] { describe(required(device, "the device").device->info(), info); });
}

_cl_command_queue* clcam_device_get_queue(const clcam_device* device) {
  return device != nullptr ? device->device->queue() : nullptr;
}

clcam_status clcam_device_share(const clcam_device* device, clcam_device** other) {
  return create(other, [&] { return new clcam_device(required(device, "the device")); });
}

std::shared_ptr<Device> clcam::device_of(const clcam_device& handle) { return handle.device; }
clcam_device* clcam::new_c_handle(std::shared_ptr<Device> device) {
  return new clcam_device{std::move(device)};
}

void clcam_device_release(clcam_device* device) { delete device; }

int clcam_handler_count() { return static_cast<int>(handler_types().size()); }

clcam_status clcam_handler_describe(int index, clcam_handler_info* info) {
  return guarded([&] {
    const auto types = handler_types();
    const HandlerType& type = item(types, index, "handler");
    clcam_handler_info out{};
    out.name = type.name.c_str();
    out.description = type.description.c_str();
    out.parameter_count = type.parameters.size();
    out.fewest_inputs = type.abilities.fewest_inputs;
    out.most_inputs = type.abilities.most_inputs;
    out.makes_data = type.abilities.makes_data ? 1 : 0;
    write_struct(info, "the handler info", out);
  });
}

clcam_status clcam_parameter_describe(const char* handler, int index, clcam_parameter_info* info) {
  return guarded([&] {
    const HandlerType& type = handler_type(required_text(handler, "the handler's name"));
    const Parameter& parameter = item(type.parameters, index, "parameter");
    clcam_parameter_info out{};
    out.name = parameter.name.c_str();
    out.description = parameter.description.c_str();
    out.kind = static_cast<clcam_parameter_kind>(parameter.kind);
    out.read_only = parameter.read_only() ? 1 : 0;
    out.minimum = parameter.minimum;
    out.maximum = parameter.maximum;
    out.initial = out.kind == CLCAM_TEXT ? 0 : std::get<double>(parameter.initial);
    out.is_list = parameter.is_list ? 1 : 0;
    out.is_per_input = parameter.is_per_input ? 1 : 0;
    out.takes_numbers = parameter.takes_numbers ? 1 : 0;
    write_struct(info, "the parameter info", out);
  });
}

const char* clcam_parameter_choice(const char* handler, const char* parameter, int index) {
  const char* name = nullptr;
  guarded([&] {
    const HandlerType& type = handler_type(required_text(handler, "the handler's name"));
    const auto& choices = type.parameter(required_text(parameter, "the parameter's name")).choices;
    name = item(choices, index, "choice").c_str();
  });
  return name;
}

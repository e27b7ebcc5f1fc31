#include "device/runtime.hpp"

#include <algorithm>
#include <array>

#include "device/external_memory.hpp"
#include "text.hpp"

namespace clcam {
namespace {

/// Whether the device has an extension that imports memory, and the user has not turned those off.
bool may_import_with(const cl::Device& device, std::string_view extension) {
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  return trimmed(environment("CLCAM_IMPORT")) != "0" &&
         std::ranges::count(split(extensions, blanks), extension) > 0;
}

DmaBufPath dma_buf_path(const cl::Device& device) {
  if (may_import_with(device, "cl_khr_external_memory") && khr::imports_dma_buf(device)) {
    return DmaBufPath::khr_external_memory;
  }
  return may_import_with(device, "cl_arm_import_memory_dma_buf") ? DmaBufPath::arm_import_memory
                                                                 : DmaBufPath::map_and_copy;
}

/// CL_MEM_USE_HOST_PTR lets a driver copy, and those of Mali and Adreno always do. Our own copy
/// does not block, and is counted.
HostMemoryPath host_memory_path(const cl::Device& device, const DeviceInfo& info) {
  if (!info.shares_host_memory) return HostMemoryPath::copy;
  if (info.kind == DeviceKind::cpu) return HostMemoryPath::in_place;
  if (may_import_with(device, "cl_arm_import_memory_host"))
    return HostMemoryPath::arm_import_memory;
  const cl_uint id = device.getInfo<CL_DEVICE_VENDOR_ID>();
  return id == vendor::intel || id == vendor::amd ? HostMemoryPath::aligned_in_place
                                                  : HostMemoryPath::copy;
}

DeviceInfo tuned(DeviceInfo info, const DeviceTuning& tuning) {
  info.family = tuning.family;
  info.serial = tuning.serial;
  info.lanes = tuning.lanes;
  return info;
}

}  // namespace

DeviceInfo describe(const cl::Device& device) {
  const auto type = device.getInfo<CL_DEVICE_TYPE>();
  DeviceInfo info{
      .name = std::string(trimmed(device.getInfo<CL_DEVICE_NAME>())),
      .platform = cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>(),
      .version =
          device.getInfo<CL_DEVICE_VERSION>() + ", driver " + device.getInfo<CL_DRIVER_VERSION>(),
      .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
      .max_work_group = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
      .local_memory = static_cast<std::size_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()),
      .max_allocation = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
      .rounds_to_nearest =
          (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_ROUND_TO_NEAREST) != 0,
      .dma_buf = dma_buf_path(device)};

  // A simulator claims to be every type at once.
  const bool gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
  const bool cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  if (gpu != cpu) info.kind = gpu ? DeviceKind::gpu : DeviceKind::cpu;

  cl_bool unified = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
  info.shares_host_memory = unified == CL_TRUE;
  info.host_memory = host_memory_path(device, info);
  if (device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_TRUE) {
    info.max_image_side = std::min(device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>(),
                                   device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>());
  }
  return tuned(info, likely_tuning(device, info));
}

Runtime::Runtime(const cl::CommandQueue& queue)
    : context(queue.getInfo<CL_QUEUE_CONTEXT>()),
      device(queue.getInfo<CL_QUEUE_DEVICE>()),
      tuning(tuning_for(context, device, describe(device))),
      info(tuned(describe(device), tuning)),
      compute(queue),
      to_device(context, device),
      to_host(context, device),
      timed(context, device, CL_QUEUE_PROFILING_ENABLE),
      programs(context, device, info),
      waiter(info.kind == DeviceKind::gpu) {}

Runtime::~Runtime() {
  // A driver that is still working when the process exits may crash.
  for (auto* queue : {to_device(), compute(), to_host()}) clFinish(queue);
}

void Runtime::check_size(std::size_t bytes) const {
  if (bytes > info.max_allocation) {
    fail(Errc::limit, "a buffer of ", bytes, " bytes is needed, but the limit of ", info.name,
         " is ", info.max_allocation, " (CL_DEVICE_MAX_MEM_ALLOC_SIZE)");
  }
}

cl::Buffer Runtime::allocate(std::size_t bytes, cl_mem_flags flags) {
  check_size(bytes);
  ++allocations;
  return {context, CL_MEM_READ_WRITE | flags, bytes};
}

}  // namespace clcam

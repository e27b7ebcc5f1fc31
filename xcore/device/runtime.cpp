#include "device/runtime.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "device/process.hpp"
#include "text.hpp"

namespace clcam {
namespace {

/// CL_MEM_USE_HOST_PTR lets a driver copy, and those of Mali and Adreno always do. Our own copy
/// does not block, and is counted.
HostMemoryPath host_memory_path(const cl::Device& device, const DeviceInfo& info,
                                const SharingExtensions& sharing) {
  if (!info.shares_host_memory) return HostMemoryPath::copy;
  if (info.kind == DeviceKind::cpu) return HostMemoryPath::in_place;
  if (sharing.takes_host_memory()) return HostMemoryPath::arm_import_memory;
  const cl_uint id = device.getInfo<CL_DEVICE_VENDOR_ID>();
  return id == vendor::intel || id == vendor::amd ? HostMemoryPath::aligned_in_place
                                                  : HostMemoryPath::copy;
}

/// An in-order queue, which tells the driver its priority if the driver cares.
cl::CommandQueue kernel_queue(const Runtime& runtime, Priority priority) {
  // A function of OpenCL 2.0, which older loaders lack.
  using Function = cl_command_queue(cl_context, cl_device_id, const cl_ulong*, cl_int*);
  auto* create =
      reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, "clCreateCommandQueueWithProperties"));
  if (priority != Priority::normal && create != nullptr &&
      has_extension(runtime.device, "cl_khr_priority_hints")) {
    const cl_ulong hint =
        priority == Priority::high ? CL_QUEUE_PRIORITY_HIGH_KHR : CL_QUEUE_PRIORITY_LOW_KHR;
    const std::array<cl_ulong, 3> properties{CL_QUEUE_PRIORITY_KHR, hint, 0};
    if (auto* queue = create(runtime.context(), runtime.device(), properties.data(), nullptr))
      return cl::CommandQueue(queue);
  }
  return {runtime.context, runtime.device};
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
  const SharingExtensions sharing(device);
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
      .dma_buf = sharing.dma_buf_path()};

  // A simulator claims to be every type at once.
  const bool gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
  const bool cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  if (gpu != cpu) info.kind = gpu ? DeviceKind::gpu : DeviceKind::cpu;

  cl_bool unified = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
  info.shares_host_memory = unified == CL_TRUE;
  info.host_memory = host_memory_path(device, info, sharing);
  if (device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_TRUE) {
    info.max_image_side = std::min(device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>(),
                                   device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>());
  }
  return tuned(info, likely_tuning(device, info));
}

Runtime::Runtime(const cl::CommandQueue& queue, bool is_adopted)
    : is_adopted(is_adopted),
      context(queue.getInfo<CL_QUEUE_CONTEXT>()),
      device(queue.getInfo<CL_QUEUE_DEVICE>()),
      tuning(tuning_for(context, device, describe(device))),
      info(tuned(describe(device), tuning)),
      sharing(device),
      programs(context, device, info),
      common(*this, queue, std::nullopt),
      ready_reads(context, device) {}

std::shared_ptr<Queue> Runtime::new_queue(Priority priority) try {
  refuse_forked_child();
  const SignalsBlocked some_drivers_start_a_thread;
  return {new Queue(*this, is_adopted ? common.kernels : kernel_queue(*this, priority), priority),
          [device = owner.lock()](const Queue* queue) {
            if (!is_forked_child()) delete queue;
          }};
} catch (const cl::Error& error) {
  throw to_error(error);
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
  // PoCL otherwise allocates at the first launch, and aborts if it cannot.
  if (info.kind == DeviceKind::cpu) flags |= CL_MEM_ALLOC_HOST_PTR;
  return {context, CL_MEM_READ_WRITE | flags, bytes};
}

}  // namespace clcam

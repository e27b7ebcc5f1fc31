#include "device/sharing.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "text.hpp"

namespace clcam {
namespace {

/// From Qualcomm's cl_ext_qcom.h, which Khronos's headers do not include.
namespace qcom {

constexpr cl_uint hardware_buffer_type = 0x4119;
constexpr cl_uint dma_buf_type = 0x411d;

struct DmaBufPointer {
  cl_mem_ext_host_ptr header;
  int fd;
  void* mapping;
};

struct HardwareBufferPointer {
  cl_mem_ext_host_ptr header;
  AHardwareBuffer* buffer;
};

cl::Buffer import(const cl::Context& context, void* pointer, std::size_t size, bool writable) {
  const cl_mem_flags use = writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
  return cl::Buffer(clCreateBuffer(context(), use | CL_MEM_USE_HOST_PTR | CL_MEM_EXT_HOST_PTR_QCOM,
                                   size, pointer, nullptr));
}

}  // namespace qcom

bool may_import_with(const cl::Device& device, std::string_view extension) {
  return trimmed(environment("CLCAM_IMPORT")) != "0" && has_extension(device, extension);
}

/// Whether a list of handle types that the device gives has this one.
bool lists(const cl::Device& device, cl_device_info list, cl_uint type) {
  std::array<cl_uint, 32> types{};
  return clGetDeviceInfo(device(), list, sizeof types, types.data(), nullptr) == CL_SUCCESS &&
         std::ranges::count(types, type) > 0;
}

cl::Buffer import_by_khr(const cl::Context& context, int fd, std::size_t size, bool writable) {
  // This one is a core function of OpenCL 3.0, which the extension lookup does not return.
  using Function = cl_mem(cl_context, const cl_ulong*, cl_mem_flags, size_t, void*, cl_int*);
  auto* create = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties"));
  UniqueFd copy(fcntl(fd, F_DUPFD_CLOEXEC, 0));
  if (create == nullptr || !copy) return {};
  const std::array<cl_ulong, 3> properties{CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
                                           static_cast<cl_ulong>(copy.get()), 0};
  cl_mem buffer = create(context(), properties.data(),
                         writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY, size, nullptr, nullptr);
  // A successful import takes over the descriptor.
  if (buffer != nullptr) copy.release();
  return cl::Buffer(buffer);
}

const cl_event* wait_list(const Events& events) {
  return events.empty() ? nullptr : &events.front()();
}

}  // namespace

SharingExtensions::SharingExtensions(const cl::Device& device)
    : device_(device),
      has_arm_host_(may_import_with(device, "cl_arm_import_memory_host")),
      has_arm_hardware_buffer_(
          may_import_with(device, "cl_arm_import_memory_android_hardware_buffer")),
      has_qcom_hardware_buffer_(
          may_import_with(device, "cl_qcom_android_ahardwarebuffer_host_ptr")),
      exports_fences_(has_extension(device, "cl_khr_external_semaphore_sync_fd") &&
                      lists(device, CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
                            CL_SEMAPHORE_HANDLE_SYNC_FD_KHR)),
      // The third policy, write-back, would oblige us to map the buffer around the CPU's use of it.
      qcom_cache_policy_(has_extension(device, "cl_qcom_ext_host_ptr_iocoherent")
                             ? CL_MEM_HOST_IOCOHERENT_QCOM
                             : CL_MEM_HOST_UNCACHED_QCOM) {
  if (may_import_with(device, "cl_khr_external_memory") &&
      lists(device, CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR,
            CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR)) {
    dma_buf_path_ = DmaBufPath::khr_external_memory;
  } else if (may_import_with(device, "cl_arm_import_memory_dma_buf")) {
    dma_buf_path_ = DmaBufPath::arm_import_memory;
  } else if (may_import_with(device, "cl_qcom_dmabuf_host_ptr")) {
    dma_buf_path_ = DmaBufPath::qcom_dmabuf_host_ptr;
  }
}

template <class Function>
Function* SharingExtensions::find(const char* name) const {
  return reinterpret_cast<Function*>(
      clGetExtensionFunctionAddressForPlatform(device_.getInfo<CL_DEVICE_PLATFORM>(), name));
}

cl::Buffer SharingExtensions::by_arm(const cl::Context& context,
                                     const cl_import_properties_arm* properties, void* memory,
                                     std::size_t size, bool writable) const {
  auto* create = find<decltype(clImportMemoryARM)>("clImportMemoryARM");
  if (create == nullptr) return {};
  return cl::Buffer(create(context(), writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY, properties,
                           memory, size, nullptr));
}

cl::Buffer SharingExtensions::dma_buf(const cl::Context& context, int fd, std::size_t size,
                                      void* mapping, bool writable) const {
  if (dma_buf_path_ == DmaBufPath::khr_external_memory)
    return import_by_khr(context, fd, size, writable);
  if (dma_buf_path_ == DmaBufPath::arm_import_memory) {
    // Without the second property nothing keeps the CPU's caches in step. A driver that is too old
    // for it declines, and the buffer is then copied.
    const std::array<cl_import_properties_arm, 5> properties{
        CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM,
        CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM, CL_TRUE, 0};
    return by_arm(context, properties.data(), &fd, size, writable);
  }
  if (dma_buf_path_ != DmaBufPath::qcom_dmabuf_host_ptr) return {};
  // Adreno may read this far past the end of a buffer.
  std::size_t padding = 0;
  clGetDeviceInfo(device_(), CL_DEVICE_EXT_MEM_PADDING_IN_BYTES_QCOM, sizeof padding, &padding,
                  nullptr);
  qcom::DmaBufPointer pointer{{qcom::dma_buf_type, qcom_cache_policy_}, fd, mapping};
  return size > padding ? qcom::import(context, &pointer, size - padding, writable) : cl::Buffer();
}

cl::Buffer SharingExtensions::host_memory(const cl::Context& context, void* data, std::size_t size,
                                          bool writable) const {
  const std::array<cl_import_properties_arm, 3> properties{CL_IMPORT_TYPE_ARM,
                                                           CL_IMPORT_TYPE_HOST_ARM, 0};
  return by_arm(context, properties.data(), data, size, writable);
}

cl::Buffer SharingExtensions::hardware_buffer(const cl::Context& context, AHardwareBuffer* buffer,
                                              std::size_t size) const {
  if (has_arm_hardware_buffer_) {
    const std::array<cl_import_properties_arm, 3> properties{
        CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_ANDROID_HARDWARE_BUFFER_ARM, 0};
    return by_arm(context, properties.data(), buffer, CL_IMPORT_MEMORY_WHOLE_ALLOCATION_ARM, true);
  }
  if (!has_qcom_hardware_buffer_) return {};
  qcom::HardwareBufferPointer pointer{{qcom::hardware_buffer_type, qcom_cache_policy_}, buffer};
  return qcom::import(context, &pointer, size, true);
}

cl::Event SharingExtensions::hand_over(const char* name, const cl::CommandQueue& queue,
                                       const std::vector<cl_mem>& buffers,
                                       const Events& after) const {
  using Function =
      cl_int(cl_command_queue, cl_uint, const cl_mem*, cl_uint, const cl_event*, cl_event*);
  auto* function = find<Function>(name);
  if (function == nullptr) throw cl::Error(CL_INVALID_OPERATION, name);
  cl::Event event;
  const cl_int status =
      function(queue(), buffers.size(), buffers.data(), after.size(), wait_list(after), &event());
  if (status != CL_SUCCESS) throw cl::Error(status, name);
  queue.flush();
  return event;
}

cl::Event SharingExtensions::acquire(const cl::CommandQueue& queue,
                                     const std::vector<cl_mem>& buffers) const {
  return hand_over("clEnqueueAcquireExternalMemObjectsKHR", queue, buffers, {});
}

cl::Event SharingExtensions::release(const cl::CommandQueue& queue,
                                     const std::vector<cl_mem>& buffers,
                                     const Events& after) const {
  return hand_over("clEnqueueReleaseExternalMemObjectsKHR", queue, buffers, after);
}

std::pair<UniqueFd, cl::Event> SharingExtensions::export_fence(const cl::CommandQueue& queue,
                                                               const Events& after) const {
  if (!exports_fences_) return {};
  auto* create =
      find<decltype(clCreateSemaphoreWithPropertiesKHR)>("clCreateSemaphoreWithPropertiesKHR");
  auto* signal = find<decltype(clEnqueueSignalSemaphoresKHR)>("clEnqueueSignalSemaphoresKHR");
  auto* handle = find<decltype(clGetSemaphoreHandleForTypeKHR)>("clGetSemaphoreHandleForTypeKHR");
  auto* release = find<decltype(clReleaseSemaphoreKHR)>("clReleaseSemaphoreKHR");
  if (create == nullptr || signal == nullptr || handle == nullptr || release == nullptr) return {};

  // The list of handle types has an end of its own.
  const std::array<cl_semaphore_properties_khr, 6> properties{CL_SEMAPHORE_TYPE_KHR,
                                                              CL_SEMAPHORE_TYPE_BINARY_KHR,
                                                              CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
                                                              CL_SEMAPHORE_HANDLE_SYNC_FD_KHR,
                                                              0,
                                                              0};
  cl_semaphore_khr semaphore =
      create(queue.getInfo<CL_QUEUE_CONTEXT>()(), properties.data(), nullptr);
  if (semaphore == nullptr) return {};
  // A sync_file can stand only for a signal that has been submitted.
  cl::Event event;
  int fd = -1;
  const bool exported = signal(queue(), 1, &semaphore, nullptr, after.size(), wait_list(after),
                               &event()) == CL_SUCCESS &&
                        clFlush(queue()) == CL_SUCCESS &&
                        handle(semaphore, device_(), CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, sizeof fd,
                               &fd, nullptr) == CL_SUCCESS;
  // The driver keeps it for as long as the command needs it.
  release(semaphore);
  return {UniqueFd(exported ? fd : -1), event};
}

}  // namespace clcam

#include "device/external_memory.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace clcam {
namespace {

template <class Function>
Function* extension(const cl::Device& device, const char* name) {
  return reinterpret_cast<Function*>(
      clGetExtensionFunctionAddressForPlatform(device.getInfo<CL_DEVICE_PLATFORM>(), name));
}

cl::Event hand_over(const char* name, const cl::CommandQueue& queue,
                    const std::vector<cl_mem>& buffers) {
  using Function =
      cl_int(cl_command_queue, cl_uint, const cl_mem*, cl_uint, const cl_event*, cl_event*);
  auto* function = extension<Function>(queue.getInfo<CL_QUEUE_DEVICE>(), name);
  if (function == nullptr) throw cl::Error(CL_INVALID_OPERATION, name);
  cl::Event event;
  const cl_int status = function(queue(), buffers.size(), buffers.data(), 0, nullptr, &event());
  if (status != CL_SUCCESS) throw cl::Error(status, name);
  return event;
}

cl::Buffer import_by_arm(const cl::Context& context, const cl::Device& device,
                         const cl_import_properties_arm* properties, void* memory, std::size_t size,
                         bool writable) {
  auto* create = extension<decltype(clImportMemoryARM)>(device, "clImportMemoryARM");
  if (create == nullptr) return {};
  return cl::Buffer(create(context(), writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY, properties,
                           memory, size, nullptr));
}

}  // namespace

bool khr::imports_dma_buf(const cl::Device& device) {
  std::array<cl_uint, 32> types{};
  return clGetDeviceInfo(device(), CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, sizeof types,
                         types.data(), nullptr) == CL_SUCCESS &&
         std::ranges::count(types, CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR) > 0;
}

cl::Buffer khr::import(const cl::Context& context, int fd, std::size_t size, bool writable) {
  // This one is a core function of OpenCL 3.0, which the extension lookup does not return.
  using Function = cl_mem(cl_context, const cl_ulong*, cl_mem_flags, size_t, void*, cl_int*);
  auto* create = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties"));
  if (create == nullptr) return {};
  // A successful import takes over the descriptor.
  const int gift = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (gift < 0) return {};
  const std::array<cl_ulong, 3> properties{CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR,
                                           static_cast<cl_ulong>(gift), 0};
  cl_mem buffer = create(context(), properties.data(),
                         writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY, size, nullptr, nullptr);
  if (buffer == nullptr) close(gift);
  return cl::Buffer(buffer);
}

cl::Event khr::acquire(const cl::CommandQueue& queue, const std::vector<cl_mem>& buffers) {
  return hand_over("clEnqueueAcquireExternalMemObjectsKHR", queue, buffers);
}

cl::Event khr::release(const cl::CommandQueue& queue, const std::vector<cl_mem>& buffers) {
  return hand_over("clEnqueueReleaseExternalMemObjectsKHR", queue, buffers);
}

cl::Buffer arm::import(const cl::Context& context, const cl::Device& device, int fd,
                       std::size_t size, bool writable) {
  // Without the second property nothing keeps the CPU's caches in step. A driver that is too old
  // for it declines, and the buffer is then copied.
  const std::array<cl_import_properties_arm, 5> properties{
      CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM,
      CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM, CL_TRUE, 0};
  return import_by_arm(context, device, properties.data(), &fd, size, writable);
}

cl::Buffer arm::import_host(const cl::Context& context, const cl::Device& device, void* data,
                            std::size_t size, bool writable) {
  const std::array<cl_import_properties_arm, 3> properties{CL_IMPORT_TYPE_ARM,
                                                           CL_IMPORT_TYPE_HOST_ARM, 0};
  return import_by_arm(context, device, properties.data(), data, size, writable);
}

}  // namespace clcam

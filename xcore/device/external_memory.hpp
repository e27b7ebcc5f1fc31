// The two extensions that import memory. Their entry points are looked up at run time, so that
// the library loads on a libOpenCL.so that has only OpenCL 1.2.
#pragma once

#include "device/opencl.hpp"

namespace clcam {

/// cl_khr_external_memory
namespace khr {

bool imports_dma_buf(const cl::Device& device);
/// Leaves `fd` the caller's. Returns a null buffer if the driver declines.
cl::Buffer import(const cl::Context& context, int fd, std::size_t size, bool writable);
/// Kernels may use an import only between these two.
cl::Event acquire(const cl::CommandQueue& queue, const std::vector<cl_mem>& buffers);
cl::Event release(const cl::CommandQueue& queue, const std::vector<cl_mem>& buffers);

}  // namespace khr

/// cl_arm_import_memory
namespace arm {

/// `fd` must stay open while the buffer lives. Returns a null buffer if the driver declines.
cl::Buffer import(const cl::Context& context, const cl::Device& device, int fd, std::size_t size,
                  bool writable);
/// The same for ordinary memory. The driver declines if another import has one of its pages.
cl::Buffer import_host(const cl::Context& context, const cl::Device& device, void* data,
                       std::size_t size, bool writable);

}  // namespace arm
}  // namespace clcam

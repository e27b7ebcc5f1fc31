// The extensions with which a driver shares memory and fences with other devices. Their entry
// points are looked up at run time, so that the library loads on a libOpenCL.so of OpenCL 1.2.
#pragma once

#include <cstddef>

#include "clcam/device.hpp"
#include "clcam/unique_fd.hpp"
#include "device/opencl.hpp"

namespace clcam {

/// Each import returns a null buffer if the driver has no such extension or declines, or if
/// $CLCAM_IMPORT is 0. Only kernels may touch an import.
class SharingExtensions {
 public:
  explicit SharingExtensions(const cl::Device& device);

  [[nodiscard]] DmaBufPath dma_buf_path() const { return dma_buf_path_; }
  /// `fd` stays the caller's, and must stay open while the buffer lives. So must `mapping`, the
  /// dma-buf's bytes, which only Qualcomm's path needs. The buffer may be smaller than `size`.
  cl::Buffer dma_buf(const cl::Context& context, int fd, std::size_t size, void* mapping,
                     bool writable) const;

  /// With DmaBufPath::khr_external_memory, kernels may use an import only between these two.
  cl::Event acquire(const cl::CommandQueue& queue, const std::vector<cl_mem>& buffers) const;
  cl::Event release(const cl::CommandQueue& queue, const std::vector<cl_mem>& buffers,
                    const Events& after) const;

  [[nodiscard]] bool takes_host_memory() const { return has_arm_host_; }
  /// Arm's driver declines if another import has one of the pages.
  cl::Buffer host_memory(const cl::Context& context, void* data, std::size_t size,
                         bool writable) const;

  /// The first `size` bytes or more. The caller keeps `buffer` alive.
  cl::Buffer hardware_buffer(const cl::Context& context, AHardwareBuffer* buffer,
                             std::size_t size) const;

  /// A sync_file that signals once the commands have ended, or none if the driver cannot make one.
  /// The event is that of the command which signals it.
  [[nodiscard]] std::pair<UniqueFd, cl::Event> export_fence(const cl::CommandQueue& queue,
                                                            const Events& after) const;

 private:
  template <class Function>
  Function* find(const char* name) const;
  cl::Event hand_over(const char* name, const cl::CommandQueue& queue,
                      const std::vector<cl_mem>& buffers, const Events& after) const;
  cl::Buffer by_arm(const cl::Context& context, const cl_import_properties_arm* properties,
                    void* memory, std::size_t size, bool writable) const;

  cl::Device device_;
  DmaBufPath dma_buf_path_ = DmaBufPath::map_and_copy;
  bool has_arm_host_;
  bool has_arm_hardware_buffer_;
  bool has_qcom_hardware_buffer_;
  bool exports_fences_;
  cl_uint qcom_cache_policy_;
};

}  // namespace clcam

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "take_turns.hpp"

#include <mutex>

namespace shim {
namespace {

/// Recursive, since a driver may call its own entries through the loader.
std::recursive_mutex turn;

/// `member` gives each entry a function, and an `original`, of its own.
template <auto member, class Result, class... Arguments>
void lock_around(Result (*&entry)(Arguments...)) {
  static const auto original = entry;
  entry = [](Arguments... arguments) -> Result {
    const std::lock_guard lock(turn);
    return original(arguments...);
  };
}

template <auto... members>
void lock_around_each(cl_icd_dispatch& driver) {
  (lock_around<members>(driver.*members), ...);
}

}  // namespace

void take_turns(cl_icd_dispatch& driver) {
  using D = cl_icd_dispatch;
  lock_around_each<
      &D::clBuildProgram, &D::clCreateBuffer, &D::clCreateCommandQueue, &D::clCreateContext,
      &D::clCreateImage, &D::clCreateKernel, &D::clCreateKernelsInProgram,
      &D::clCreateProgramWithBinary, &D::clCreateProgramWithSource, &D::clCreateSampler,
      &D::clEnqueueBarrierWithWaitList, &D::clEnqueueCopyBuffer, &D::clEnqueueCopyImageToBuffer,
      &D::clEnqueueFillBuffer, &D::clEnqueueMapBuffer, &D::clEnqueueMarkerWithWaitList,
      &D::clEnqueueNDRangeKernel, &D::clEnqueueReadBuffer, &D::clEnqueueReadBufferRect,
      &D::clEnqueueUnmapMemObject, &D::clEnqueueWriteBuffer, &D::clEnqueueWriteBufferRect,
      &D::clFinish, &D::clFlush, &D::clGetCommandQueueInfo, &D::clGetEventInfo,
      &D::clGetEventProfilingInfo, &D::clGetKernelArgInfo, &D::clGetKernelInfo,
      &D::clGetKernelWorkGroupInfo, &D::clGetMemObjectInfo, &D::clGetProgramBuildInfo,
      &D::clGetProgramInfo, &D::clReleaseCommandQueue, &D::clReleaseContext, &D::clReleaseEvent,
      &D::clReleaseKernel, &D::clReleaseMemObject, &D::clReleaseProgram, &D::clReleaseSampler,
      &D::clRetainCommandQueue, &D::clRetainContext, &D::clRetainEvent, &D::clRetainKernel,
      &D::clRetainMemObject, &D::clRetainProgram, &D::clSetKernelArg,
      &D::clSetMemObjectDestructorCallback, &D::clWaitForEvents>(driver);
}

}  // namespace shim

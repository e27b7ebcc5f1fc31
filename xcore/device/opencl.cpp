#include "device/opencl.hpp"

#include <algorithm>
#include <iterator>

#include "text.hpp"

namespace clcam {
namespace {

std::string name_of(cl_int code) {
#define NAMED(constant) \
  case constant:        \
    return #constant
  switch (code) {
    NAMED(CL_DEVICE_NOT_AVAILABLE);
    NAMED(CL_COMPILER_NOT_AVAILABLE);
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    NAMED(CL_OUT_OF_RESOURCES);
    NAMED(CL_OUT_OF_HOST_MEMORY);
    NAMED(CL_IMAGE_FORMAT_NOT_SUPPORTED);
    NAMED(CL_BUILD_PROGRAM_FAILURE);
    NAMED(CL_MAP_FAILURE);
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    NAMED(CL_INVALID_VALUE);
    NAMED(CL_INVALID_CONTEXT);
    NAMED(CL_INVALID_COMMAND_QUEUE);
    NAMED(CL_INVALID_MEM_OBJECT);
    NAMED(CL_INVALID_IMAGE_SIZE);
    NAMED(CL_INVALID_BUILD_OPTIONS);
    NAMED(CL_INVALID_KERNEL_NAME);
    NAMED(CL_INVALID_ARG_SIZE);
    NAMED(CL_INVALID_KERNEL_ARGS);
    NAMED(CL_INVALID_WORK_GROUP_SIZE);
    NAMED(CL_INVALID_WORK_ITEM_SIZE);
    NAMED(CL_INVALID_OPERATION);
    NAMED(CL_INVALID_BUFFER_SIZE);
    default:
      return text("OpenCL error ", code);
  }
#undef NAMED
}

}  // namespace

bool has_extension(const cl::Device& device, std::string_view name) {
  const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
  return std::ranges::count(split(extensions, blanks), name) > 0;
}

Events existing(std::initializer_list<cl::Event> events) {
  Events result;
  std::ranges::copy_if(events, std::back_inserter(result),
                       [](const cl::Event& event) { return event() != nullptr; });
  return result;
}

Error to_error(const cl::Error& error, SourcePlace place) {
  const bool memory =
      error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.err() == CL_OUT_OF_HOST_MEMORY;
  return {{memory ? Errc::limit : Errc::driver, place},
          text(error.what(), " failed: ", name_of(error.err()))};
}

std::exception_ptr current_error() {
  try {
    throw;
  } catch (const cl::Error& error) {
    return std::make_exception_ptr(to_error(error));
  } catch (...) {
    return std::current_exception();
  }
}

bool is_complete(const cl::Event& event) {
  const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (status < 0) fail(Errc::driver, "a command failed on the device: ", name_of(status));
  return status == CL_COMPLETE;
}

}  // namespace clcam

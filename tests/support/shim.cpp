#include "shim.hpp"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>
#include <utility>

#include "native_window.hpp"
#include "take_turns.hpp"

namespace shim {
namespace {

struct Import {
  int owned_fd;  ///< -1 for ARM's, which leaves the descriptor with the caller.
  void* mapping;
  std::size_t size;
  bool acquired;
};

struct State {
  cl_icd_dispatch driver{};
  cl_icd_dispatch disguised{};
  cl_icd_dispatch faulty{};
  std::atomic<long> calls_to_failure = -1;
  std::atomic<long> kernels_to_failure = -1;
  std::atomic<cl_event> failed_event = nullptr;
  std::atomic<bool> fills_new_buffers = true;
  std::atomic<bool> holds_builds = false;
  std::atomic<bool> holds_next_kernel = false;
  std::atomic<cl_event> gate = nullptr;  ///< What the held kernel waits for.

  std::recursive_mutex mutex;  ///< Guards what follows.
  Disguise usual;
  Disguise now;
  Counts counts;
  std::string failed_call;
  std::vector<std::string> violations;
  std::map<cl_mem, Import> imports;
  std::map<cl_kernel, std::map<cl_uint, cl_mem>> arguments;
};

/// Never destroyed, since the driver's threads call back while the process exits.
State& state() {
  static auto* instance = new State;
  return *instance;
}

auto locked() { return std::unique_lock(state().mutex); }
const cl_icd_dispatch& driver() { return state().driver; }

Disguise current() {
  const auto lock = locked();
  return state().now;
}

// The disguise

constexpr std::size_t qcom_padding = 8;

cl_int answer(const void* bytes, size_t count, size_t room, void* value, size_t* size) {
  if (size != nullptr) *size = count;
  if (value == nullptr) return CL_SUCCESS;
  if (room < count) return CL_INVALID_VALUE;
  std::memcpy(value, bytes, count);
  return CL_SUCCESS;
}

cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void* value,
                   size_t* size) {
  const Disguise d = current();
  const auto say = [&](auto fact) { return answer(&fact, sizeof fact, room, value, size); };
  if (name == CL_DEVICE_TYPE && d.gpu) return say(cl_device_type{CL_DEVICE_TYPE_GPU});
  if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && d.separate_memory) return say(cl_bool{CL_FALSE});
  if (name == CL_DEVICE_VENDOR_ID && d.gpu)
    return say(cl_uint{d.intel ? 0x8086U : d.nvidia ? 0x10deU : 0x13b5U});
  if (name == CL_DEVICE_IMAGE_SUPPORT && d.no_images) return say(cl_bool{CL_FALSE});
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE && d.work_group > 0) return say(d.work_group);
  if (name == CL_DEVICE_LOCAL_MEM_SIZE && d.local_memory > 0) return say(cl_ulong{d.local_memory});
  if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && d.max_allocation > 0)
    return say(cl_ulong{d.max_allocation});
  if (name == CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR && d.khr_import) {
    return say(cl_uint{CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR});
  }
  if (name == CL_DEVICE_EXT_MEM_PADDING_IN_BYTES_QCOM && d.qcom_import) return say(qcom_padding);
  if (name == CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR && d.exports_fences)
    return say(cl_uint{CL_SEMAPHORE_HANDLE_SYNC_FD_KHR});
  std::string list;
  if (d.khr_import) list += "cl_khr_external_memory ";
  if (d.arm_import) {
    list +=
        "cl_arm_import_memory_host cl_arm_import_memory_dma_buf "
        "cl_arm_import_memory_android_hardware_buffer ";
  }
  if (d.qcom_import) list += "cl_qcom_dmabuf_host_ptr cl_qcom_android_ahardwarebuffer_host_ptr ";
  if (d.exports_fences) list += "cl_khr_external_semaphore_sync_fd ";
  if (name == CL_DEVICE_EXTENSIONS && !list.empty())
    return answer(list.c_str(), list.size() + 1, room, value, size);
  return driver().clGetDeviceInfo(device, name, room, value, size);
}

// Buffers

void forget_buffer(cl_mem buffer, void* bytes) {
  const auto lock = locked();
  --state().counts.live_buffers;
  state().counts.live_bytes -= reinterpret_cast<long>(bytes);
  const auto import = state().imports.extract(buffer);
  if (!import) return;
  require(import.mapped().owned_fd < 0 || !import.mapped().acquired,
          "an import was freed while acquired");
  if (import.mapped().mapping != nullptr) munmap(import.mapped().mapping, import.mapped().size);
  require(import.mapped().owned_fd < 0 || close(import.mapped().owned_fd) == 0,
          "an imported fd was closed by its giver");
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                     cl_int* error) {
  if (!state().fills_new_buffers) return driver().clCreateBuffer(context, flags, size, host, error);
  // New buffers hold junk that differs from one to the next, NaNs among it, so that a result which
  // depends on memory that nothing has written does not repeat.
  static std::atomic<unsigned> made;
  std::vector<unsigned char> junk(host == nullptr ? size : 0,
                                  std::array{0xff, 0x5a, 0xc3}.at(made++ % 3));
  cl_mem buffer = host != nullptr ? driver().clCreateBuffer(context, flags, size, host, error)
                                  : driver().clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR,
                                                            size, junk.data(), error);
  if (buffer == nullptr) return nullptr;
  const auto bytes = static_cast<long>(host == nullptr ? size : 0);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the callback has room for one pointer.
  driver().clSetMemObjectDestructorCallback(buffer, forget_buffer, reinterpret_cast<void*>(bytes));
  const auto lock = locked();
  ++state().counts.live_buffers;
  state().counts.live_bytes += bytes;
  state().counts.allocated_bytes += bytes;
  return buffer;
}

cl_mem import_qcom(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error);

/// create_buffer() as the library calls it.
cl_mem create_own_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                         cl_int* error) {
  if ((flags & CL_MEM_EXT_HOST_PTR_QCOM) != 0)
    return import_qcom(context, flags, size, host, error);
  const Disguise d = current();
  if ((flags & CL_MEM_USE_HOST_PTR) != 0 && d.gpu) {
    require(d.intel && (reinterpret_cast<size_t>(host) | size) % 64 == 0,
            "the driver had to copy a host pointer's memory");
    if (d.refuses_host_pointers) return *error = CL_INVALID_HOST_PTR, nullptr;
  }
  return create_buffer(context, flags, size, host, error);
}

void count_transfer(long Counts::*counter, cl_mem buffer, size_t bytes) {
  const auto lock = locked();
  require(!state().imports.contains(buffer), "only kernels may touch an import");
  if (bytes >= 1024) ++(state().counts.*counter);
}

// Imports

cl_mem import(cl_context context, int fd, bool owns, size_t size, cl_int* error) {
  void* mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (mapping == MAP_FAILED) mapping = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0);
  require(mapping != MAP_FAILED && std::cmp_less_equal(size, lseek(fd, 0, SEEK_END)),
          "an import had a bad fd or size");
  cl_mem buffer = create_buffer(context, CL_MEM_USE_HOST_PTR, size, mapping, error);
  const auto lock = locked();
  state().imports[buffer] = {owns ? fd : -1, mapping, size, !owns};
  ++state().counts.imports;
  return buffer;
}

cl_mem import_hardware(cl_context context, const AHardwareBuffer& buffer, size_t size,
                       cl_int* error) {
  require(buffer.references > 0 && !buffer.is_locked,
          "a hardware buffer was imported while dead or locked");
  return import(context, buffer.fd, false, size, error);
}

cl_mem import_qcom(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error) {
  struct Pointer {
    cl_mem_ext_host_ptr header;
    union {
      AHardwareBuffer* hardware;
      int fd;
    };
    void* mapping;
  };
  const auto& given = *static_cast<const Pointer*>(host);
  require((flags & CL_MEM_USE_HOST_PTR) != 0 &&
              given.header.host_cache_policy == CL_MEM_HOST_UNCACHED_QCOM,
          "a Qualcomm import had wrong flags, or a cache policy that the device does not keep "
          "coherent");
  if (given.header.allocation_type == 0x4119)
    return import_hardware(context, *given.hardware, size, error);
  require(given.header.allocation_type == 0x411d && given.mapping != nullptr &&
              reinterpret_cast<size_t>(given.mapping) % getpagesize() == 0 &&
              std::cmp_less_equal(size + qcom_padding, lseek(given.fd, 0, SEEK_END)),
          "a Qualcomm import had no mapping on a page, or no padding");
  return import(context, given.fd, false, size, error);
}

cl_mem import_khr(cl_context context, const cl_mem_properties* properties, cl_mem_flags /*flags*/,
                  size_t size, void* host, cl_int* error) {
  require(properties[0] == CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR && properties[2] == 0 &&
              host == nullptr,
          "an external memory import was malformed");
  return import(context, static_cast<int>(properties[1]), true, size, error);
}

cl_mem import_arm(cl_context context, cl_mem_flags /*flags*/,
                  const cl_import_properties_arm* properties, void* memory, size_t size,
                  cl_int* error) {
  require(properties[0] == CL_IMPORT_TYPE_ARM, "an ARM import was malformed");
  if (properties[1] == CL_IMPORT_TYPE_ANDROID_HARDWARE_BUFFER_ARM) {
    require(size == CL_IMPORT_MEMORY_WHOLE_ALLOCATION_ARM && properties[2] == 0,
            "a hardware buffer was not imported whole");
    const auto& buffer = *static_cast<AHardwareBuffer*>(memory);
    return import_hardware(context, buffer, buffer.size, error);
  }
  if (properties[1] == CL_IMPORT_TYPE_HOST_ARM) {
    require(reinterpret_cast<size_t>(memory) % 64 == 0, "a host import did not begin a cache line");
    cl_mem buffer = create_buffer(context, CL_MEM_USE_HOST_PTR, size, memory, error);
    const auto lock = locked();
    state().imports[buffer] = {-1, nullptr, 0, true};
    ++state().counts.imports;
    return buffer;
  }
  require(properties[1] == CL_IMPORT_TYPE_DMA_BUF_ARM &&
              properties[2] == CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM &&
              properties[3] == CL_TRUE && properties[4] == 0,
          "an ARM import left the CPU's caches out of step");
  if (current().old_arm_driver) return nullptr;
  return import(context, *static_cast<int*>(memory), false, size, error);
}

template <bool acquire>
cl_int hand_over(cl_command_queue queue, cl_uint count, const cl_mem* buffers, cl_uint waits,
                 const cl_event* wait_list, cl_event* event) {
  for (cl_uint i = 0; i < count; ++i) {
    const auto lock = locked();
    require(std::exchange(state().imports.at(buffers[i]).acquired, acquire) != acquire,
            "acquire and release were not paired");
  }
  return driver().clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
}

// Semaphores. An eventfd stands in for the sync_file.

struct Semaphore {
  int fd = eventfd(0, EFD_CLOEXEC);
  bool has_signal = false;
};

cl_semaphore_khr create_semaphore(cl_context /*context*/,
                                  const cl_semaphore_properties_khr* properties,
                                  cl_int* /*error*/) {
  const std::array<cl_semaphore_properties_khr, 6> wanted{
      CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
      CL_SEMAPHORE_HANDLE_SYNC_FD_KHR};
  require(std::equal(wanted.begin(), wanted.end(), properties),
          "a semaphore was not made for export");
  return reinterpret_cast<cl_semaphore_khr>(new Semaphore);
}

cl_int signal_semaphore(cl_command_queue queue, cl_uint /*count*/,
                        const cl_semaphore_khr* semaphores,
                        const cl_semaphore_payload_khr* /*payloads*/, cl_uint waits,
                        const cl_event* wait_list, cl_event* event) {
  auto& semaphore = *reinterpret_cast<Semaphore*>(*semaphores);
  semaphore.has_signal = true;
  const cl_int status = driver().clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  const auto signal = [](cl_event, cl_int, void* fd) {
    const std::unique_ptr<int> own(static_cast<int*>(fd));
    eventfd_write(*own, 1);
    close(*own);
  };
  return status != CL_SUCCESS
             ? status
             : driver().clSetEventCallback(*event, CL_COMPLETE, signal, new int(dup(semaphore.fd)));
}

cl_int export_semaphore(cl_semaphore_khr handle, cl_device_id /*device*/, cl_uint type, size_t room,
                        void* value, size_t* size) {
  const auto& semaphore = *reinterpret_cast<Semaphore*>(handle);
  require(semaphore.has_signal && type == CL_SEMAPHORE_HANDLE_SYNC_FD_KHR,
          "a sync_file was exported with no signal pending");
  const int fd = dup(semaphore.fd);
  return answer(&fd, sizeof fd, room, value, size);
}

cl_int release_semaphore(cl_semaphore_khr handle) {
  const std::unique_ptr<Semaphore> semaphore(reinterpret_cast<Semaphore*>(handle));
  return close(semaphore->fd);
}

void* extension_function(cl_platform_id platform, const char* name) {
  const std::map<std::string, void*> ours = {
      {"clCreateSemaphoreWithPropertiesKHR", reinterpret_cast<void*>(create_semaphore)},
      {"clEnqueueSignalSemaphoresKHR", reinterpret_cast<void*>(signal_semaphore)},
      {"clGetSemaphoreHandleForTypeKHR", reinterpret_cast<void*>(export_semaphore)},
      {"clReleaseSemaphoreKHR", reinterpret_cast<void*>(release_semaphore)},
      {"clImportMemoryARM", reinterpret_cast<void*>(import_arm)},
      {"clEnqueueAcquireExternalMemObjectsKHR", reinterpret_cast<void*>(hand_over<true>)},
      {"clEnqueueReleaseExternalMemObjectsKHR", reinterpret_cast<void*>(hand_over<false>)}};
  return ours.contains(name) ? ours.at(name)
                             : driver().clGetExtensionFunctionAddressForPlatform(platform, name);
}

// Kernels

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const Disguise d = current();
  require(value != nullptr || d.local_memory == 0 || size <= d.local_memory,
          "too much local memory");
  // clcam sets a kernel's arguments in order, from one thread.
  thread_local size_t argument_bytes = 0;
  thread_local cl_uint last_index = 0;
  argument_bytes = (index <= std::exchange(last_index, index) ? 0 : argument_bytes) +
                   (value != nullptr ? size : sizeof(void*));
  require(argument_bytes <= 256, "more arguments than the embedded profile allows");
  if (d.khr_import) {
    const auto lock = locked();
    const bool handle = value != nullptr && size == sizeof(void*);
    std::memcpy(&state().arguments[kernel][index], handle ? value : &state().imports,
                sizeof(void*));
    if (!handle) state().arguments[kernel].erase(index);
  }
  return driver().clSetKernelArg(kernel, index, size, value);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
              cl_event* event) {
  size_t group = 1;
  for (cl_uint i = 0; local != nullptr && i < dimensions; ++i) group *= local[i];
  if (current().work_group > 0 && group > current().work_group) return CL_INVALID_WORK_GROUP_SIZE;
  {
    const auto lock = locked();
    for (const auto& [index, buffer] : std::exchange(state().arguments[kernel], {})) {
      require(!state().imports.contains(buffer) || state().imports[buffer].acquired,
              "a kernel used an import that was not acquired");
    }
    state().arguments.erase(kernel);
    ++state().counts.launches;
  }
  std::vector<cl_event> after(wait_list, wait_list + waits);
  if (state().holds_next_kernel.exchange(false)) {
    cl_context context = nullptr;
    driver().clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
    state().gate = after.emplace_back(driver().clCreateUserEvent(context, nullptr));
  }
  const cl_int status =
      driver().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                      after.size(), after.empty() ? nullptr : after.data(), event);
  if (status == CL_SUCCESS && event != nullptr && state().kernels_to_failure-- == 0) {
    // Keeping it stops a later event from getting the same address.
    driver().clRetainEvent(*event);
    state().failed_event = *event;
  }
  return status;
}

cl_int event_info(cl_event event, cl_event_info name, size_t room, void* value, size_t* size) {
  const cl_int status = driver().clGetEventInfo(event, name, room, value, size);
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && event == state().failed_event &&
      *static_cast<cl_int*>(value) == CL_COMPLETE) {
    *static_cast<cl_int*>(value) = CL_OUT_OF_RESOURCES;
  }
  return status;
}

std::string source_of(cl_program program) {
  size_t size = 0;
  driver().clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
  std::string source(size, '\0');
  driver().clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source.data(), nullptr);
  return source;
}

void override_calls(cl_icd_dispatch& table) {
  table.clGetDeviceInfo = device_info;
  table.clCreateBuffer = create_own_buffer;
  table.clCreateBufferWithProperties = import_khr;
  table.clGetExtensionFunctionAddressForPlatform = extension_function;
  table.clSetKernelArg = set_argument;
  table.clEnqueueNDRangeKernel = launch;
  table.clGetEventInfo = event_info;
  table.clBuildProgram = [](cl_program program, cl_uint count, const cl_device_id* devices,
                            const char* options, auto... rest) {
    (locked(), ++state().counts.builds);
    state().holds_builds.wait(true);
    // A binary may have come from a compiler in another process, which wears no disguise.
    const std::string source = current().refuses_builtins ? source_of(program) : "accepted";
    if (source.empty() || source.front() == '\0') return CL_INVALID_BINARY;
    if (source.starts_with("#define PORTABLE 0")) options = "-Dkernel=refused";
    return driver().clBuildProgram(program, count, devices, options, rest...);
  };
  table.clEnqueueWriteBuffer = [](auto queue, auto buffer, auto blocks, auto offset, auto size,
                                  auto... rest) {
    count_transfer(&Counts::writes, buffer, size);
    return driver().clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, rest...);
  };
  table.clEnqueueMapBuffer = [](auto queue, auto buffer, auto... rest) {
    count_transfer(&Counts::reads, buffer, 0);
    return driver().clEnqueueMapBuffer(queue, buffer, rest...);
  };
  table.clEnqueueReadBuffer = [](auto queue, auto buffer, auto blocks, auto offset, auto size,
                                 auto... rest) {
    count_transfer(&Counts::reads, buffer, size);
    return driver().clEnqueueReadBuffer(queue, buffer, blocks, offset, size, rest...);
  };
}

// Faults

template <auto member, class Result, class... Arguments>
void make_fallible(Result (*&entry)(Arguments...), const char* name) {
  static const char* const call = name;
  entry = [](Arguments... arguments) -> Result {
    if (state().calls_to_failure < 0 || state().calls_to_failure-- != 0) {
      return (state().disguised.*member)(arguments...);
    }
    (locked(), state().failed_call = call);
    if constexpr (std::is_same_v<Result, cl_int>) {
      return CL_OUT_OF_HOST_MEMORY;
    } else {
      cl_int* error = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
      if (error != nullptr) *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
      return nullptr;
    }
  };
}

void add_faults(cl_icd_dispatch& table) {
#define FALLIBLE(name) make_fallible<&cl_icd_dispatch::name>(table.name, #name)
  FALLIBLE(clGetDeviceIDs);
  FALLIBLE(clGetDeviceInfo);
  FALLIBLE(clCreateContext);
  FALLIBLE(clCreateCommandQueue);
  FALLIBLE(clCreateBuffer);
  FALLIBLE(clCreateImage);
  FALLIBLE(clCreateProgramWithSource);
  FALLIBLE(clCreateProgramWithBinary);
  FALLIBLE(clBuildProgram);
  FALLIBLE(clCreateKernel);
  FALLIBLE(clGetKernelWorkGroupInfo);
  FALLIBLE(clSetKernelArg);
  FALLIBLE(clEnqueueNDRangeKernel);
  FALLIBLE(clEnqueueFillBuffer);
  FALLIBLE(clEnqueueCopyBuffer);
  FALLIBLE(clEnqueueReadBuffer);
  FALLIBLE(clEnqueueWriteBuffer);
  FALLIBLE(clEnqueueReadBufferRect);
  FALLIBLE(clEnqueueWriteBufferRect);
  FALLIBLE(clEnqueueMapBuffer);
  FALLIBLE(clEnqueueUnmapMemObject);
  FALLIBLE(clGetEventInfo);
  FALLIBLE(clWaitForEvents);
  FALLIBLE(clFlush);
#undef FALLIBLE
}

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe): this runs before any thread starts.
void install() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(install), &self);
  setenv("OPENCL_LAYERS", self.dli_fname, 1);
  const char* given = std::getenv("CLCAM_TEST_DISGUISE");
  const std::string name = given != nullptr ? given : "";
  if (name == "discrete") state().usual = discrete;
  if (name == "integrated") state().usual = integrated;
  if (name == "embedded" || name == "tiny") state().usual = embedded;
  if (name == "tiny") state().usual.work_group = 1;
  restore();
}
// NOLINTEND(concurrency-mt-unsafe)

void require(bool holds, const char* rule) {
  const auto lock = locked();
  if (!holds) state().violations.emplace_back(rule);
}

void fill_new_buffers(bool fills) { state().fills_new_buffers = fills; }

void hold_builds(bool holds) {
  state().holds_builds = holds;
  state().holds_builds.notify_all();
}

void hold_next_kernel() { state().holds_next_kernel = true; }

void release_kernel() {
  state().holds_next_kernel = false;
  if (cl_event gate = state().gate.exchange(nullptr)) {
    driver().clSetUserEventStatus(gate, CL_COMPLETE);
    driver().clReleaseEvent(gate);
  }
}

void disguise(const Disguise& wanted) { (locked(), state().now = wanted); }

Disguise usual() { return state().usual; }

void restore() {
  disguise(state().usual);
  fail_call(-1);
  fail_kernel(-1);
  hold_builds(false);
  release_kernel();
}

void fail_call(long number) {
  if (number >= 0) (locked(), state().failed_call.clear());
  state().calls_to_failure = number;
}

std::string failed_call() {
  const auto lock = locked();
  return state().failed_call;
}

void fail_kernel(long number) { state().kernels_to_failure = number; }

Counts counts() {
  const auto lock = locked();
  return state().counts;
}

std::vector<std::string> take_violations() {
  const auto lock = locked();
  return std::exchange(state().violations, {});
}

}  // namespace shim

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value, size_t* size) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return shim::answer(&version, sizeof version, room, value, size);
}

extern "C" cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries,
                              const cl_icd_dispatch** own) {
  shim::State& state = shim::state();
  std::memcpy(&state.driver, target, std::min(entries * sizeof(void*), sizeof state.driver));
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (std::getenv("CLCAM_TEST_TAKE_TURNS") != nullptr) shim::take_turns(state.driver);
  state.disguised = state.driver;
  shim::override_calls(state.disguised);
  state.faulty = state.disguised;
  shim::add_faults(state.faulty);
  *own_entries = sizeof state.faulty / sizeof(void*);
  *own = &state.faulty;
  return CL_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#include "clcam/device.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "device/process.hpp"
#include "device/runtime.hpp"
#include "logging.hpp"
#include "text.hpp"

namespace clcam {
namespace {

// NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
struct Candidate {
  cl::Device device;
  DeviceInfo info;
};

/// GPUs before CPUs, discrete before integrated, and then the larger.
auto rank(const Candidate& candidate) {
  const DeviceInfo& info = candidate.info;
  return std::tuple(info.kind, info.kind == DeviceKind::gpu && info.shares_host_memory,
                    info.kind == DeviceKind::cpu && !info.serial,
                    -static_cast<long>(info.compute_units));
}

bool is_usable(const cl::Device& device) {
  const std::string language = device.getInfo<CL_DEVICE_OPENCL_C_VERSION>();
  return device.getInfo<CL_DEVICE_AVAILABLE>() == CL_TRUE &&
         device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_TRUE &&
         device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() == CL_TRUE &&
         !language.starts_with("OpenCL C 1.0") && !language.starts_with("OpenCL C 1.1");
}

/// `trouble` receives what the last driver that failed said.
std::vector<Candidate> find_candidates(std::string& trouble) {
  refuse_forked_child();
  watch_for_fork();
  const SignalsBlocked drivers_start_threads;
  // Drivers set themselves up in the first query, and not all of them do so thread-safely.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto attempt = [&trouble](const auto& step) {
    try {
      step();
    } catch (const cl::Error& error) {
      if (error.err() != CL_PLATFORM_NOT_FOUND_KHR) trouble = to_error(error).what();
    }
  };
  std::vector<cl::Platform> platforms;
  attempt([&] { cl::Platform::get(&platforms); });
  std::vector<Candidate> found;
  for (const auto& platform : platforms) {
    std::vector<cl::Device> devices;
    attempt([&] { platform.getDevices(CL_DEVICE_TYPE_ALL, &devices); });
    for (const auto& device : devices) {
      attempt([&] {
        if (is_usable(device)) found.push_back({device, describe(device)});
      });
    }
  }
  std::ranges::stable_sort(found, {}, rank);
  return found;
}

std::string effective(std::string_view selector) {
  return lower_case(trimmed(trimmed(selector).empty() ? environment("CLCAM_DEVICE") : selector));
}

/// A number is an index if there is such a device, and otherwise part of a name like "RTX 4090".
std::vector<Candidate> selected(std::vector<Candidate> all, const std::string& selector) {
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (selector == std::to_string(index)) return {all[index]};
  }
  const bool index_like = selector.size() < 3 && to_number(selector);
  std::erase_if(all, [&](const Candidate& candidate) {
    const std::string name = lower_case(candidate.info.name + ' ' + candidate.info.platform);
    return index_like || name.find(selector) == std::string::npos;
  });
  return all;
}

std::shared_ptr<Device> new_device(const cl::CommandQueue& queue, bool is_adopted) {
  auto device = std::make_shared<Device>(std::make_unique<Runtime>(queue, is_adopted));
  device->runtime().owner = device;
  return device;
}

}  // namespace

std::vector<DeviceInfo> Device::list() {
  std::string trouble;
  std::vector<DeviceInfo> infos;
  for (const auto& candidate : find_candidates(trouble)) infos.push_back(candidate.info);
  return infos;
}

std::shared_ptr<Device> Device::open(std::string_view selector) {
  std::string trouble;
  const auto all = find_candidates(trouble);
  const auto matching = selected(all, effective(selector));
  if (!all.empty() && matching.empty()) {
    std::vector<std::string> names;
    names.reserve(all.size());
    for (const auto& each : all) names.push_back(text(names.size(), ": ", each.info.name));
    fail(Errc::no_device, "no OpenCL device matches \"", effective(selector),
         "\". The devices are ", joined(names));
  }
  for (const auto& candidate : matching) {
    try {
      const SignalsBlocked drivers_start_threads;
      // On some drivers a queue does not keep its context usable.
      const cl::Context context(candidate.device);
      const cl::CommandQueue queue(context, candidate.device);
      return new_device(queue, false);
    } catch (const cl::Error& error) {
      trouble = to_error(error).what();
      Log{LogLevel::warning}("cannot open ", candidate.info.name, ": ", trouble);
    }
  }
  fail(Errc::no_device, "no usable OpenCL 1.2 device was found",
       trouble.empty() ? "" : " (" + trouble + ")",
       ". Install your GPU's OpenCL driver, or PoCL (pocl-opencl-icd) to run on the CPU");
}

std::shared_ptr<Device> Device::adopt(_cl_command_queue* queue) try {
  if (queue == nullptr) fail(Errc::invalid_argument, "the queue is null");
  refuse_forked_child();
  watch_for_fork();
  const cl::CommandQueue shared(queue, true);
  if ((shared.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    fail(Errc::unsupported, "the queue is out of order; clcam needs an in-order queue");
  }
  return new_device(shared, true);
} catch (const cl::Error& error) {
  throw to_error(error);
}

Device::Device(std::unique_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {
  Log{LogLevel::info}("opened ", info().name, " (", info().platform, ", ", info().version,
                      "), tuned as ", info().family);
}

Device::~Device() {
  if (is_forked_child()) std::ignore = runtime_.release();
}

const DeviceInfo& Device::info() const { return runtime_->info; }
_cl_command_queue* Device::queue() const { return runtime_->common.kernels(); }
std::uint64_t Device::compiles() const { return runtime_->programs.compiles(); }
std::uint64_t Device::allocations() const { return runtime_->allocations; }

bool Device::matches(std::string_view selector) const {
  const std::string wanted = effective(selector);
  std::string trouble;
  return wanted.empty() ||
         std::ranges::any_of(selected(find_candidates(trouble), wanted), [this](const auto& each) {
           return each.device() == runtime_->device();
         });
}

}  // namespace clcam

#include "device/tuning.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "device/disk_cache.hpp"
#include "device/programs.hpp"
#include "text.hpp"

namespace clcam {
namespace {

/// A CPU wants vectors of one register, and long rows that stay in its first cache.
constexpr DeviceTuning cpu(std::string_view family, int lanes, bool fixed_point) {
  return {.family = family,
          .serial = true,
          .lanes = lanes,
          .fixed_point = fixed_point,
          .group = {1, 1},
          .local_bytes = 512 << 10,
          .groups_per_unit = 2,
          .canny_rows = 6,
          .demosaic_rows = lanes >= 16 ? 4 : 2,
          .scale_tile = {{4096, 2}, 8192},
          .turn_tile = {{128, 128}, 65536},
          .wavelet_tile = {480, 32},
          .wiener_tile = {112, 128},
          .difference_tile = {1024, 32},
          .smooth_tile = {max_frame_side, 16},
          // Whole rows, so that vectors stay whole on the last grid too.
          .pyramid_width = max_frame_side,
          .motion_blocks = 16};
}

/// For a GPU that runs at full width only while a work-item needs at most 64 registers.
constexpr DeviceTuning lean_gpu(std::string_view family, Size group) {
  return {.family = family,
          .lanes = 2,
          .group = group,
          .convolve_rows = 2,
          .median_rows = 2,
          .sobel_rows = 2,
          .canny_rows = 2};
}

/// docs/drivers.md says which rows were measured, and where the others come from.
constexpr std::array families{
    cpu("avx512", 16, true),
    cpu("avx2", 8, true),
    cpu("sse", 4, true),
    cpu("neon", 4, true),
    cpu("cpu", 16, false),
    DeviceTuning{.family = "nvidia"},
    DeviceTuning{.family = "amd", .group = {64, 4}, .local_bytes = 32 << 10},
    lean_gpu("intel", {32, 4}),
    lean_gpu("mali", {16, 4}),
    lean_gpu("adreno", {32, 4}),
    lean_gpu("generic", {32, 4}),
};

const DeviceTuning& named(std::string_view family) {
  const auto* found = std::ranges::find(families, family, &DeviceTuning::family);
  if (found != families.end()) return *found;
  std::vector<std::string> names(families.size());
  std::ranges::transform(families, names.begin(), &DeviceTuning::family);
  fail(Errc::invalid_argument, "CLCAM_TUNING is \"", family, "\", but the families are ",
       joined(names));
}

std::string users_choice() { return lower_case(trimmed(environment("CLCAM_TUNING"))); }

/// The name of the one kernel in arch/probe.cl.
std::string compilers_family(const cl::Context& context, const cl::Device& device,
                             const DeviceInfo& info) {
  const std::string source = embedded_file("arch/probe.cl").text;
  const std::string key = identity_of(info) + source;
  static std::mutex mutex;
  static std::map<std::string, std::string> answers;
  const std::lock_guard lock(mutex);
  if (answers.contains(key)) return answers[key];
  const DiskCache disk;
  if (const auto known = disk.load(key)) return answers[key] = *known;
  cl::Program program(context, source);
  program.build({device}, "-w");
  const std::string name = program.getInfo<CL_PROGRAM_KERNEL_NAMES>();
  disk.store(key, name);
  return answers[key] = name;
}

}  // namespace

const DeviceTuning& likely_tuning(const cl::Device& device, const DeviceInfo& info) {
  if (const std::string choice = users_choice(); !choice.empty()) return named(choice);
  if (info.kind == DeviceKind::cpu) {
    // A CPU driver with no native vectors spreads work-items over its SIMD lanes, like a GPU.
    return named(device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>() >= 4 ? "cpu" : "generic");
  }
  switch (device.getInfo<CL_DEVICE_VENDOR_ID>()) {
    case vendor::nvidia:
      return named("nvidia");
    case vendor::amd:
      return named("amd");
    case vendor::intel:
      return named("intel");
    default:
      // These give a model's number as their vendor's.
      return named(info.name.find("Mali") != std::string::npos     ? "mali"
                   : info.name.find("Adreno") != std::string::npos ? "adreno"
                                                                   : "generic");
  }
}

const DeviceTuning& tuning_for(const cl::Context& context, const cl::Device& device,
                               const DeviceInfo& info) {
  if (info.kind == DeviceKind::cpu && users_choice().empty()) {
    const std::string family = compilers_family(context, device, info);
    if (family != "untold") return named(family);
  }
  return likely_tuning(device, info);
}

}  // namespace clcam

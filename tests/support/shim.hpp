// A test-only OpenCL layer between clcam and the driver. It disguises the device, injects faults,
// and offers the extensions for memory and fences while enforcing their rules.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace shim {

/// Applies to devices opened from now on.
struct Disguise {
  bool gpu = false;
  bool separate_memory = false;
  bool no_images = false;
  std::size_t work_group = 0;    ///< A limit, unless 0.
  std::size_t local_memory = 0;  ///< Likewise.
  std::size_t max_allocation = 0;
  bool khr_import = false;
  bool arm_import = false;
  bool old_arm_driver = false;  ///< It does not know the property that keeps caches in step.
  bool intel = false;           ///< Host pointers must be whole cache lines, or they are copied.
  bool nvidia = false;
  bool qcom_import = false;
  bool exports_fences = false;
  bool refuses_host_pointers = false;
  bool refuses_builtins = false;  ///< Its compiler takes only our portable kernels.
};

inline constexpr Disguise discrete{.gpu = true, .separate_memory = true, .nvidia = true};
inline constexpr Disguise integrated{.gpu = true, .intel = true};
inline constexpr Disguise embedded{.gpu = true,
                                   .separate_memory = true,
                                   .no_images = true,
                                   .work_group = 12,
                                   .local_memory = 1024};

/// Must come before the first OpenCL call. CLCAM_TEST_DISGUISE=discrete, integrated, embedded or
/// tiny sets the disguise that restore() returns to.
void install();
void disguise(const Disguise& wanted);
void restore();
Disguise usual();

/// Makes the call of this number fail, counting from now and from 0. -1 makes none fail.
void fail_call(long number);
/// The call that was made to fail, if it has been reached.
std::string failed_call();
/// Makes the kernel of this number report a failure once it has run.
void fail_kernel(long number);

/// Whether new buffers are filled with junk, which makes any driver allocate them at once.
void fill_new_buffers(bool fills);
/// While this holds, a build does not return.
void hold_builds(bool holds);
/// The next kernel to be launched does not start until release_kernel().
void hold_next_kernel();
void release_kernel();

struct Counts {
  long writes = 0;  ///< Transfers of at least 1 KiB to the device,
  long reads = 0;   ///< and from it.
  long builds = 0;
  long launches = 0;
  long live_buffers = 0;
  long live_bytes = 0;
  long allocated_bytes = 0;
  long imports = 0;
};
Counts counts();

/// Notes a broken rule, unless it holds.
void require(bool holds, const char* rule);
/// The rules that were broken since the last call.
std::vector<std::string> take_violations();

}  // namespace shim

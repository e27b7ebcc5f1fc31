// What a handler has done so far.
#pragma once

#include <atomic>
#include <cstdint>

namespace clcam {

/// Any thread may read these at any time.
struct Statistics {
  using Counter = std::atomic<std::uint64_t>;

  Counter frames;
  Counter uploads;          ///< Frames copied to the device.
  Counter downloads;        ///< Results copied from the device.
  Counter imports;          ///< dma-buf frames that the device used in place.
  Counter mappings;         ///< dma-buf frames that had to be mapped and copied.
  Counter kernel_ns;        ///< Time in kernels, over the frames finished while profiling.
  Counter profiled_pixels;  ///< Input pixels of those frames.
  Counter last_mapped;      ///< `frames` when the host last mapped a result, or 0.

  [[nodiscard]] double megapixels_per_second() const {
    const auto time = static_cast<double>(kernel_ns);
    return time > 0 ? 1e3 * static_cast<double>(profiled_pixels) / time : 0;
  }
};

}  // namespace clcam

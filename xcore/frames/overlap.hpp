// Whether frames share bytes.
#pragma once

#include <array>
#include <cstdint>

#include "clcam/importer.hpp"

namespace clcam {

/// The bytes that hold a valid frame's pixels. Row padding is not among them, so the tiles of one
/// mosaic do not overlap.
class Footprint {
 public:
  explicit Footprint(const Frame& frame);
  /// A dma-buf is known under any descriptor, and a cl_mem through any sub-buffer.
  explicit Footprint(const ExternalFrame& frame);

  [[nodiscard]] bool overlaps(const Footprint& other) const;
  void refuse_overlapping_planes() const;

 private:
  struct Rows {
    std::array<std::uint64_t, 2> memory{};  ///< Equal for the same memory. The host's is zero.
    std::uint64_t start = 0;
    std::uint64_t stride = 0;
    std::uint64_t length = 0;
    std::uint64_t count = 0;

    [[nodiscard]] std::uint64_t end() const { return start + (count - 1) * stride + length; }
    [[nodiscard]] bool overlaps(const Rows& other) const;
  };

  std::array<Rows, max_planes> planes_{};
};

}  // namespace clcam

// Moves the caller's ordinary memory to and from a discrete GPU, through pinned memory.
//
// A driver reaches the bus's speed only with pinned memory and contiguous transfers. So a frame
// goes in slices: while one crosses the bus, the host copies the rows of others.
#pragma once

#include <vector>

#include "clcam/importer.hpp"
#include "device/runtime.hpp"

namespace clcam {

class Slices {
 public:
  /// `pinned` has the layout of `frame`, which is the device's copy of `host`.
  Slices(Runtime& runtime, const ExternalFrame& host, const Frame& frame, std::uint8_t* pinned);

  /// Returns once the caller's memory has been read, with the events of the transfers.
  [[nodiscard]] Events upload(const Queue& queue, const cl::Buffer& buffer,
                              const Events& after) const;

  /// Starts the transfers into pinned memory, and returns an event for each.
  [[nodiscard]] Events start_download(const Queue& queue, const cl::Buffer& buffer,
                                      const Events& after) const;
  /// Copies each slice to the caller as it arrives. Row padding there is never written.
  void finish_download(const Events& transfers) const;

 private:
  struct Slice {
    std::uint8_t* host;
    std::size_t host_stride;
    std::size_t offset;  ///< In the device's buffer, and in pinned memory.
    std::size_t stride;
    std::size_t row_bytes;
    std::size_t rows;

    [[nodiscard]] std::size_t bytes() const { return (rows - 1) * stride + row_bytes; }
  };

  Runtime& runtime_;
  std::uint8_t* pinned_;
  std::vector<Slice> slices_;
};

}  // namespace clcam

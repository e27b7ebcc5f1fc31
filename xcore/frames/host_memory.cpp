#include "frames/host_memory.hpp"

#include <unistd.h>

#include <algorithm>

#include "arithmetic.hpp"

namespace clcam {
namespace {

/// GPUs share memory with the CPU in whole cache lines.
constexpr std::uintptr_t cache_line = 64;

/// Addresses that one buffer covers.
// NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
struct Span {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  std::size_t pixel_bytes = 0;
  cl::Buffer buffer{};
};

Span span_of(const ExternalFrame& frame, int p) {
  const ExternalPlane& plane = frame.planes.at(p);
  const auto start =
      reinterpret_cast<std::uintptr_t>(std::get<HostMemory>(plane.memory).data) + plane.offset;
  return {start, start + frame.info.plane_bytes(p, plane.stride),
          frame.info.row_bytes(p) * frame.info.rows(p)};
}

/// Buffers must not overlap, so planes that meet in a `unit` of memory share one.
std::vector<Span> merged_spans(const ExternalFrame& frame, std::uintptr_t unit) {
  std::vector<Span> planes(frame.info.format->planes());
  for (int p = 0; p < std::ssize(planes); ++p) planes[p] = span_of(frame, p);
  std::ranges::sort(planes, {}, &Span::start);
  std::vector<Span> spans;
  for (const Span& plane : planes) {
    if (spans.empty() || round_up(spans.back().end, unit) <= plane.start) {
      spans.push_back(plane);
    } else {
      spans.back().end = std::max(spans.back().end, plane.end);
      spans.back().pixel_bytes += plane.pixel_bytes;
    }
  }
  return spans;
}

/// A GPU may write back all of a buffer, and with it what the CPU has written beside the pixels.
const char* why_gpu_cannot_write(const Span& span) {
  if (span.pixel_bytes != span.end - span.start) return "its rows are padded";
  const bool is_aligned = span.start % cache_line == 0 && span.end % cache_line == 0;
  return is_aligned ? nullptr : "it does not begin and end on a multiple of 64 bytes";
}

cl::Buffer wrap(const Runtime& runtime, const Span& span, bool writable) {
  void* data = reinterpret_cast<void*>(span.start);  // NOLINT(performance-no-int-to-ptr)
  const std::size_t size = span.end - span.start;
  runtime.check_size(size);
  if (runtime.info.host_memory == HostMemoryPath::arm_import_memory)
    return runtime.sharing.host_memory(runtime.context, data, size, writable);
  try {
    const cl_mem_flags use = writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    return {runtime.context, use | CL_MEM_USE_HOST_PTR, size, data};
  } catch (const cl::Error&) {
    // Intel's GPU driver refuses memory that it has mapped, such as that of a VA surface.
    if (runtime.info.host_memory == HostMemoryPath::in_place) throw;
    return {};
  }
}

}  // namespace

WrappedPlanes wrap_host_memory(const Runtime& runtime, const ExternalFrame& frame, Access access) {
  const HostMemoryPath path = runtime.info.host_memory;
  if (path == HostMemoryPath::copy) {
    return {.refusal = runtime.info.shares_host_memory ? "the driver cannot use it in place"
                                                       : "the device has memory of its own"};
  }
  const bool is_gpu = path != HostMemoryPath::in_place;
  const std::uintptr_t line = is_gpu ? cache_line : 1;
  const bool by_pages = path == HostMemoryPath::arm_import_memory;
  std::vector<Span> spans = merged_spans(frame, by_pages ? getpagesize() : line);
  for (Span& span : spans) {
    if (const char* why = is_gpu && access == Access::write ? why_gpu_cannot_write(span) : nullptr)
      return {.refusal = why};
    // The rest of a cache line is on the same page, so it can be read.
    span.start -= span.start % line;
    span.end = round_up(span.end, line);
    span.buffer = wrap(runtime, span, access == Access::write);
    if (span.buffer() == nullptr) return {.refusal = "the driver refused to use it in place"};
  }
  WrappedPlanes result;
  for (int p = 0; p < frame.info.format->planes(); ++p) {
    const std::uintptr_t start = span_of(frame, p).start;
    const Span& own = *std::ranges::upper_bound(spans, start, {}, &Span::end);
    result.buffers.push_back(own.buffer);
    result.offsets.push_back(start - own.start);
  }
  return result;
}

}  // namespace clcam

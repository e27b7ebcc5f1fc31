// A library through which fit.py runs the denoiser with constants of its own.
#include <cstring>
#include <iostream>
#include <map>

#include "clcam/pool.hpp"
#include "operations/denoise/denoiser.hpp"

namespace clcam::denoise {
namespace {

/// Calls `copy` for each row of a frame, and for its place in memory without padding.
template <class Byte, class Copy>
Byte* for_each_row(const Frame& frame, Access access, Byte* packed, const Copy& copy) {
  const MappedFrame mapped(frame, access);
  for (int p = 0; p < frame.info.format->planes(); ++p) {
    const std::size_t bytes = frame.info.row_bytes(p);
    for (int y = 0; y < frame.info.rows(p); ++y, packed += bytes)
      copy(mapped.row(p, y), packed, bytes);
  }
  return packed;
}

void run(const Tuning& tuning, const DenoiseParams& params, const FrameInfo& info, int frames,
         const std::uint8_t* in, std::uint8_t* out) {
  // These last to the end of the process, when the driver may have gone already.
  static const auto& device = *new auto(Device::open());
  static auto& denoisers = *new std::map<std::pair<const Format*, Quality>, Denoiser>;
  Denoiser& denoiser = denoisers[{info.format, params.quality}];
  denoiser.reset();
  Queue& queue = device->runtime().common;
  while (denoiser.plan({queue, info, info}, params, tuning), queue.awaits_programs()) {
    for (const PendingProgram& program : queue.take_awaited()) program.get();
  }
  Pool pool(device);
  const Frame source = pool.acquire(info);
  const Frame target = pool.acquire(info);
  for (int i = 0; i < frames; ++i) {
    in = for_each_row(source, Access::write, in, std::memcpy);
    Batch batch(queue, std::make_shared<Statistics>(), false);
    denoiser.clean(batch, source);
    denoiser.write(batch, source, target, denoiser);
    queue.flush();
    out = for_each_row(target, Access::read, out,
                       [](const void* row, void* to, std::size_t n) { std::memcpy(to, row, n); });
  }
}

}  // namespace

/// `tuning` has the values of a `Tuning` in order. Frames have no padding. Returns whether it
/// worked.
extern "C" CLCAM_EXPORT bool denoise_trial(const Tuning* tuning, Quality quality, NoiseKind noise,
                                           double temporal, const char* format, int width,
                                           int height, int frames, const std::uint8_t* in,
                                           std::uint8_t* out) try {
  DenoiseParams params;
  params.noise = noise;
  params.temporal = temporal;
  params.quality = quality;
  run(*tuning, params, FrameInfo{&format_named(format), width, height}.with_defaults(), frames, in,
      out);
  return true;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return false;
}

}  // namespace clcam::denoise

#include "clcam/drm_pool.hpp"

#if CLCAM_HAS_DRM
#include <xf86drm.h>
#endif

#include <mutex>
#include <vector>

#include "arithmetic.hpp"
#include "clcam/unique_fd.hpp"
#include "frames/planes.hpp"
#include "frames/spares.hpp"

namespace clcam {
namespace {

struct DumbBuffer {
  UniqueFd fd;
  std::size_t pitch = 0;
  std::size_t size = 0;
};

#if CLCAM_HAS_DRM

DumbBuffer create_dumb(int card, std::size_t row_bytes, std::size_t rows) {
  // 32 bits per pixel is the one depth that every driver takes.
  drm_mode_create_dumb create{};
  create.bpp = 32;
  create.width = row_bytes / 4;
  create.height = rows;
  if (drmIoctl(card, DRM_IOCTL_MODE_CREATE_DUMB, &create) != 0) {
    fail_with_errno("cannot create a dumb buffer of ", rows, " rows of ", row_bytes, " bytes");
  }
  int fd = -1;
  const int exported = drmPrimeHandleToFD(card, create.handle, DRM_CLOEXEC | DRM_RDWR, &fd);
  const int cause = errno;
  // The dma-buf keeps the memory alive.
  drm_mode_destroy_dumb destroy{create.handle};
  drmIoctl(card, DRM_IOCTL_MODE_DESTROY_DUMB, &destroy);
  errno = cause;
  if (exported != 0) fail_with_errno("cannot export a dumb buffer");
  return {UniqueFd(fd), create.pitch, static_cast<std::size_t>(create.size)};
}

UniqueFd open_card(const std::string& path) {
  UniqueFd card(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!card) fail_with_errno("cannot open ", path);
  // Whoever opens a card first becomes its master, and would lock the display out.
  drmDropMaster(card.get());
  // Drivers without a display do not answer DRM_CAP_DUMB_BUFFER, so only a trial tells.
  try {
    create_dumb(card.get(), 256, 64);
  } catch (const Error& error) {
    fail(error.cause(), path, ": ", error.what());
  }
  return card;
}

#else

UniqueFd open_card(const std::string& /*path*/) {
  fail(Errc::unsupported, "clcam was built without libdrm");
}
DumbBuffer create_dumb(int /*card*/, std::size_t /*row_bytes*/, std::size_t /*rows*/) { return {}; }

#endif

UniqueFd open_first_card() {
  constexpr int most_cards = 16;
  std::string first_trouble;
  for (int number = 0; number < most_cards; ++number) {
    try {
      return open_card(text("/dev/dri/card", number));
    } catch (const Error& error) {
      if (first_trouble.empty()) first_trouble = error.what();
    }
  }
  fail(Errc::io, "no DRM device can provide dma-bufs (", first_trouble, ')');
}

}  // namespace

struct DrmPool::State {
  struct Owned : Buffer {
    UniqueFd fd;
  };

  FrameInfo info;
  UniqueFd card;
  std::mutex mutex{};
  Spares<Owned> spares{};

  [[nodiscard]] std::unique_ptr<Owned> create() const {
    const int planes = info.format->planes();
    // Displays and encoders expect the planes' pitches to be in proportion to their rows' bytes.
    std::size_t rows = 0;
    for (int p = 0; p < planes; ++p) rows += in_proportion(info, p, info.rows(p));
    DumbBuffer dumb = create_dumb(card.get(), round_up<std::size_t>(info.row_bytes(0), 128), rows);

    const ExternalFrame frame = contiguous_frame(info, DmaBuf{dumb.fd.get()}, dumb.pitch);
    auto buffer = std::make_unique<Owned>(Owned{{frame, dumb.size}, std::move(dumb.fd)});
    return buffer;
  }

  std::unique_ptr<Owned> take() {
    const std::lock_guard lock(mutex);
    auto buffer = spares.take();
    return buffer ? std::move(buffer) : create();
  }
};

DrmPool::DrmPool(const FrameInfo& info, const std::string& path) {
  info.validate();
  state_.reset(new State{info, path.empty() ? open_first_card() : open_card(path)});
}

std::shared_ptr<const DrmPool::Buffer> DrmPool::acquire() {
  return {state_->take().release(), [home = std::weak_ptr(state_)](State::Owned* returned) {
            std::unique_ptr<State::Owned> owned(returned);
            if (const auto state = home.lock()) {
              const std::lock_guard lock(state->mutex);
              state->spares.put(std::move(owned));
            }
          }};
}

}  // namespace clcam

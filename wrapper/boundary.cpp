#include "boundary.hpp"

#include <array>
#include <mutex>
#include <new>

#include "clcam/log.hpp"

namespace clcam::c {
namespace {

thread_local std::string last_error;

static_assert(static_cast<int>(LogLevel::frame) == CLCAM_LOG_FRAME &&
              static_cast<int>(Errc::invalid_argument) == CLCAM_ERROR_INVALID_ARGUMENT &&
              static_cast<int>(Errc::cancelled) == CLCAM_ERROR_CANCELLED &&
              static_cast<int>(ChromaSite::top) == CLCAM_SITE_TOP);

}  // namespace

clcam_status report() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    last_error = error.what();
    return static_cast<clcam_status>(error.code());
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
    return CLCAM_ERROR_LIMIT;
  } catch (const std::exception& error) {
    last_error = error.what();
    return CLCAM_ERROR_DRIVER;
  }
}

FrameInfo from_c(const clcam_frame_info* given) {
  const clcam_frame_info& info = sized(given, "the frame info");
  const auto site = static_cast<unsigned>(info.chroma_site);
  if (site > CLCAM_SITE_TOP) fail(Errc::invalid_argument, "the chroma site ", site, " is unknown");
  const std::string_view colorimetry(info.colorimetry,
                                     strnlen(info.colorimetry, sizeof info.colorimetry));
  return {.format = info.format != nullptr ? &format_named(info.format) : nullptr,
          .width = info.width,
          .height = info.height,
          .colorimetry = Colorimetry::parse(colorimetry),
          .chroma_site = static_cast<ChromaSite>(site),
          .pixel_aspect = info.pixel_aspect != 0 ? info.pixel_aspect : 1,
          .interlaced = info.interlaced != 0,
          .peak_nits = info.peak_nits};
}

void to_c(const FrameInfo& info, clcam_frame_info* result) {
  clcam_frame_info& out = sized(result, "the frame info");
  out.format = info.format->name.c_str();
  out.width = info.width;
  out.height = info.height;
  copy_text(out.colorimetry, info.colorimetry.to_string());
  out.chroma_site = static_cast<clcam_chroma_site>(info.chroma_site);
  out.interlaced = info.interlaced ? 1 : 0;
  out.pixel_aspect = info.pixel_aspect;
  out.peak_nits = info.peak_nits;
}

}  // namespace clcam::c

const char* clcam_last_error() { return clcam::c::last_error.c_str(); }
const char* clcam_version() { return CLCAM_VERSION; }

clcam_status clcam_set_log_callback(clcam_log_level level, clcam_log_callback callback,
                                    void* user_data) {
  return clcam::c::guarded([&] {
    static std::mutex mutex;
    static std::optional<clcam::LogListener> listener;
    const std::lock_guard lock(mutex);
    listener.reset();
    if (callback == nullptr) return;
    listener.emplace(static_cast<clcam::LogLevel>(level), [=](const clcam::LogMessage& message) {
      callback(user_data, static_cast<clcam_log_level>(message.level), message.text.c_str(),
               message.place.file, message.place.line);
    });
  });
}

const char* clcam_status_name(clcam_status status) {
  static constexpr std::array names{"CLCAM_OK",
                                    "CLCAM_ERROR_INVALID_ARGUMENT",
                                    "CLCAM_ERROR_UNKNOWN_NAME",
                                    "CLCAM_ERROR_UNSUPPORTED",
                                    "CLCAM_ERROR_NO_DEVICE",
                                    "CLCAM_ERROR_LIMIT",
                                    "CLCAM_ERROR_COMPILE",
                                    "CLCAM_ERROR_DRIVER",
                                    "CLCAM_ERROR_IO",
                                    "CLCAM_ERROR_CANCELLED",
                                    "CLCAM_PENDING"};
  const auto index = static_cast<std::size_t>(status);
  return index < names.size() ? names.at(index) : "unknown status";
}

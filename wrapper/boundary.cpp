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
              static_cast<int>(ChromaSite::top) == CLCAM_SITE_TOP &&
              static_cast<int>(Priority::high) == CLCAM_PRIORITY_HIGH);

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
  const clcam_frame_info info = read_struct(given, "the frame info");
  const auto site = static_cast<unsigned>(info.chroma_site);
  if (site > CLCAM_SITE_TOP) fail(Errc::invalid_argument, "the chroma site ", site, " is unknown");
  const std::string_view colorimetry(info.colorimetry,
                                     strnlen(info.colorimetry, sizeof info.colorimetry));
  return {
      .format = info.format != nullptr ? &format_named(info.format) : nullptr,
      .width = info.width,
      .height = info.height,
      .colorimetry = Colorimetry::parse(colorimetry),
      .chroma_site = static_cast<ChromaSite>(site),
      .pixel_aspect = info.pixel_aspect != 0 ? info.pixel_aspect : 1,
      .interlaced = info.interlaced != 0,
      .peak_nits = info.peak_nits,
      .outer = {info.outer[0] != 0 ? info.outer[0] : 1, info.outer[1] != 0 ? info.outer[1] : 1}};
}

void to_c(const FrameInfo& info, clcam_frame_info* result) {
  clcam_frame_info out{};
  out.format = info.format->name.c_str();
  out.width = info.width;
  out.height = info.height;
  copy_text(out.colorimetry, info.colorimetry.to_string());
  out.chroma_site = static_cast<clcam_chroma_site>(info.chroma_site);
  out.interlaced = info.interlaced ? 1 : 0;
  out.pixel_aspect = info.pixel_aspect;
  out.peak_nits = info.peak_nits;
  if (info.is_data()) std::ranges::copy(info.outer, out.outer);
  write_struct(result, "the frame info", out);
}

void return_text(std::string value, const char** result) {
  thread_local std::string kept;
  const char*& place = required(result, "the place for the text");
  kept = std::move(value);
  place = kept.c_str();
}

void return_lines(const std::vector<std::string>& lines, const char** result) {
  std::string all;
  for (const auto& line : lines) all += line + '\n';
  return_text(all, result);
}

NumberRows from_c(const double* values, std::size_t rows, std::size_t columns) {
  constexpr std::size_t most = 1 << 24;
  if (rows == 0 || columns == 0) return {};
  if (rows > most / columns) fail(Errc::limit, "an array may have ", most, " numbers at most");
  required(values, "the array");
  NumberRows result(rows);
  for (std::size_t r = 0; r < rows; ++r)
    result[r].assign(values + r * columns, values + (r + 1) * columns);
  return result;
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

// The one exception type that the library throws.
#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

#define CLCAM_EXPORT __attribute__((visibility("default")))

namespace clcam {

enum class Errc {
  invalid_argument = 1,  ///< A value is malformed, out of range or inconsistent.
  unknown_name,          ///< No handler, parameter or format has this name.
  unsupported,           ///< Well formed, but not something this handler or device does.
  no_device,             ///< No usable OpenCL device matches.
  limit,                 ///< Past a size limit, or out of memory.
  compile,               ///< A kernel does not build. The message holds the log.
  driver,                ///< An OpenCL call or a running kernel failed.
  io,                    ///< A file or file descriptor could not be used.
  cancelled,             ///< A request was flushed before it started.
};

class CLCAM_EXPORT Error : public std::runtime_error {
 public:
  Error(Errc code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] Errc code() const noexcept { return code_; }

 private:
  Errc code_;
};

/// Joins the parts into one string, the same way in every locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  stream.precision(10);
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn]] void fail(Errc code, const Parts&... parts) {
  throw Error(code, text(parts...));
}

}  // namespace clcam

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

/// A place in the source code, like std::source_location, which Clang 14 lacks.
struct SourcePlace {
  const char* file;
  const char* function;
  int line;

  /// As a default argument, it gives the place of the call.
  static constexpr SourcePlace here(const char* file = __builtin_FILE(),
                                    const char* function = __builtin_FUNCTION(),
                                    int line = __builtin_LINE()) {
    return {file, function, line};
  }
};

/// The kind of a failure, and where it was raised. An Errc converts to it.
struct Cause {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Cause(Errc code, SourcePlace place = SourcePlace::here()) : code(code), place(place) {}
  Errc code;
  SourcePlace place;
};

class CLCAM_EXPORT Error : public std::runtime_error {
 public:
  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}
  [[nodiscard]] Errc code() const noexcept { return cause_.code; }
  [[nodiscard]] const Cause& cause() const noexcept { return cause_; }

 private:
  Cause cause_;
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
[[noreturn]] void fail(Cause cause, const Parts&... parts) {
  throw Error(cause, text(parts...));
}

}  // namespace clcam

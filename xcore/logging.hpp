// Writing to the log.
#pragma once

#include "clcam/log.hpp"

namespace clcam {

/// One message: Log{LogLevel::info}("opened ", name). Nothing is formatted unless someone listens.
class Log {
 public:
  explicit Log(LogLevel level, SourcePlace place = SourcePlace::here())
      : level_(level), place_(place) {}

  /// Whether anyone listens, for a message whose parts take work to prepare.
  explicit operator bool() const;

  template <class... Parts>
  void operator()(const Parts&... parts) const {
    if (*this) deliver(text(parts...));
  }

 private:
  void deliver(std::string words) const;

  LogLevel level_;
  SourcePlace place_;
};

}  // namespace clcam

// The library's log. It is silent until someone listens.
#pragma once

#include <functional>
#include <string>

#include "clcam/error.hpp"

namespace clcam {

/// The numbers are those of GST_DEBUG. Failures are not logged: they are thrown or reported.
enum class LogLevel {
  warning = 2,  ///< Something was worked around.
  info = 4,     ///< A decision: the device, a plan, a memory path and its reason, a compile.
  frame = 6,    ///< What happens to each frame.
};

struct LogMessage {
  LogLevel level;
  std::string text;  ///< Without a final line end.
  SourcePlace place;
};

/// Receives the whole process's messages for as long as it lives. There may be several.
class CLCAM_EXPORT LogListener {
 public:
  /// Both functions are called from any thread, several at once, and with the library's locks
  /// held. They must neither throw nor call clcam.
  using Filter = std::function<bool(LogLevel)>;
  using Callback = std::function<void(const LogMessage&)>;

  /// Receives the messages of this level and of those with lower numbers.
  LogListener(LogLevel most_detailed, Callback callback);
  /// For a level that may change: `wants` is asked before each message is put into words.
  LogListener(Filter wants, Callback callback);
  LogListener(const LogListener&) = delete;
  LogListener& operator=(const LogListener&) = delete;
  /// Waits for the calls in progress.
  ~LogListener();

 private:
  friend class Log;
  Filter wants_;
  Callback callback_;
};

}  // namespace clcam

// Compiled programs, kept between runs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace clcam {

/// Lives in $CLCAM_CACHE_DIR, or else in the user's cache folder. The cache is disposable: whatever
/// goes wrong with it is a miss, never an error. Safe between threads and processes.
class DiskCache {
 public:
  DiskCache();

  [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;
  [[nodiscard]] bool is_writable() const;

 private:
  [[nodiscard]] std::filesystem::path file_for(std::string_view key) const;
  void evict() const;

  std::filesystem::path folder_;  ///< Empty if there is nowhere to keep a cache.
};

}  // namespace clcam

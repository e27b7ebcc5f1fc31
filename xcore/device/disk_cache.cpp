#include "device/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <tuple>
#include <vector>

#include "clcam/error.hpp"
#include "text.hpp"

namespace clcam {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t size_limit = 256 << 20;
constexpr std::string_view prefix = "clcam-program-";

std::string digest(std::string_view bytes) {
  return text(std::hex, std::hash<std::string_view>{}(bytes));
}

fs::path from_environment(const char* variable, const char* below) {
  const fs::path folder = environment(variable);
  return folder.empty() ? folder : folder / below;
}

/// A binary is code, so only this user and root may have been able to write it.
bool is_trusted(const fs::path& file) {
  struct stat status {};
  return lstat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

DiskCache::DiskCache() : folder_(from_environment("CLCAM_CACHE_DIR", "")) {
  if (folder_.empty()) folder_ = from_environment("XDG_CACHE_HOME", "clcam");
  if (folder_.empty()) folder_ = from_environment("HOME", ".cache/clcam");
}

fs::path DiskCache::file_for(std::string_view key) const {
  return folder_ / text(prefix, digest(key));
}

// A file holds the whole key, the binary's digest, a line end and the binary. Drivers crash on
// damaged binaries, so none reaches them unchecked.
std::optional<std::string> DiskCache::load(std::string_view key) const try {
  if (folder_.empty() || !is_trusted(file_for(key))) return std::nullopt;
  const std::string contents = read_file(file_for(key), size_limit);
  const auto line_end = contents.find('\n', key.size());
  if (!contents.starts_with(key) || line_end == std::string::npos) return std::nullopt;
  std::string binary = contents.substr(line_end + 1);
  if (contents.substr(key.size(), line_end - key.size()) != digest(binary)) return std::nullopt;
  return binary;
} catch (const Error&) {
  return std::nullopt;
}

bool DiskCache::is_writable() const {
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  return access(folder_.c_str(), W_OK) == 0;
}

void DiskCache::store(std::string_view key, std::string_view binary) const {
  if (!is_writable()) return;
  std::string draft = file_for(key).string() + ".XXXXXX";
  const int fd = mkstemp(draft.data());
  if (fd < 0) return;
  close(fd);
  std::ofstream file(draft, std::ios::binary);
  file << key << digest(binary) << '\n' << binary;
  file.close();
  std::error_code error;
  if (file) fs::rename(draft, file_for(key), error);
  if (!file || error) fs::remove(draft, error);
  evict();
}

void DiskCache::evict() const try {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    if (entry.path().filename().string().starts_with(prefix)) {
      files.emplace_back(entry.last_write_time(), entry.file_size(), entry.path());
    }
  }
  std::ranges::sort(files, std::greater());
  std::uintmax_t total = 0;
  for (const auto& [written, size, path] : files) {
    total += size;
    if (total > size_limit) fs::remove(path);
  }
} catch (const fs::filesystem_error&) {
  // Another process is evicting too. The next store tries again.
}

}  // namespace clcam

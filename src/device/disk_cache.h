// Compiled shaders, kept between processes.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tilewright {

/// A folder with one file for each entry. It is disposable: what cannot be read is a miss, and what
/// cannot be written is dropped. Any number of threads and processes may share it.
class DiskCache {
 public:
  /// `scope` names everything but the key that an entry depends on: its format, the device and the
  /// driver. With an empty `directory`, nothing is kept. The oldest entries make way for new ones
  /// once all of them pass `capacity` bytes.
  DiskCache(std::filesystem::path directory, std::string scope, std::int64_t capacity = 512 << 20);

  bool enabled() const { return !directory_.empty(); }
  std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view value) const;

 private:
  std::string digest(std::string_view key) const;
  void tidy() const;

  std::filesystem::path directory_;
  std::string scope_;
  std::int64_t capacity_;
  mutable std::atomic<std::int64_t> bytes_until_tidying_ = 0;
};

}  // namespace tilewright

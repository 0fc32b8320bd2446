#include "device/disk_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fstream>
#include <random>

#include "core/error.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 1;
constexpr std::uintmax_t kLargestEntry = 256U << 20U;

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return text("{:016x}{:016x}", hash.high64, hash.low64);
}

/// A file is this line and then the value. Drivers crash on damaged data, hence the checksum.
std::string header(std::string_view name, std::string_view value) {
  return text("tilewright cache {} {} {}\n", kVersion, name, hash_of(value));
}

std::string contents_of(const fs::path& path) {
  std::error_code problem;
  const std::uintmax_t size = fs::file_size(path, problem);
  if (problem || size > kLargestEntry) return {};
  std::string contents(size, '\0');
  std::ifstream(path, std::ios::binary).read(contents.data(), std::ssize(contents));
  return contents;
}

}  // namespace

DiskCache::DiskCache(fs::path directory, std::string scope)
    : directory_(std::move(directory)), scope_(std::move(scope)) {}

std::string DiskCache::digest(std::string_view key) const { return hash_of(scope_ + hash_of(key)); }

std::optional<std::string> DiskCache::load(std::string_view key) const {
  if (!enabled()) return {};
  const std::string name = digest(key);
  const std::string contents = contents_of(directory_ / name);
  std::string value = contents.substr(contents.find('\n') + 1);
  if (!contents.starts_with(header(name, value))) return {};
  return value;
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  if (!enabled()) return;
  const std::string name = digest(key);
  const fs::path draft = directory_ / text("{}.{:08x}.draft", name, std::random_device()());
  std::error_code problem;
  fs::create_directories(directory_, problem);

  std::ofstream file(draft, std::ios::binary);
  file << header(name, value) << value;
  file.close();
  if (file) fs::rename(draft, directory_ / name, problem);
  if (!file || problem) fs::remove(draft, problem);
}

}  // namespace tilewright

#include "device/disk_cache.h"

#include <doctest/doctest.h>

#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <csignal>
#include <fstream>

#include "temporary_folder.h"

namespace tilewright::test {
namespace {

namespace fs = std::filesystem;

void age_by_an_hour(const TemporaryFolder& folder) {
  for (const fs::path& file : folder.files()) {
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
}

TEST_SUITE_BEGIN("disk cache");

TEST_CASE("the disk cache returns only what was stored under the same key and scope") {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path, "driver 1");
  const std::string value("two\nlines\0and a zero", 20);
  CHECK_FALSE(cache.load("key"));
  cache.store("key", value);
  CHECK(cache.load("key") == value);
  CHECK_FALSE(cache.load("other key"));
  CHECK_FALSE(DiskCache(folder.path, "driver 2").load("key"));

  const fs::path file = folder.files().at(0);
  std::fstream(file, std::ios::in | std::ios::out).seekp(-1, std::ios::end).put('!');
  CHECK_FALSE(cache.load("key"));
  fs::resize_file(file, 0);
  CHECK_FALSE(cache.load("key"));
}

#ifndef _WIN32
TEST_CASE("a full disk leaves no part of an entry, and keeps the old one") {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path, "driver");
  cache.store("key", "old");

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{.rlim_cur = 200, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full);
  for (const char* key : {"key", "other key"}) cache.store(key, std::string(1000, 'x'));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  CHECK(folder.files().size() == 1);
  CHECK(cache.load("key") == "old");
}
#endif

TEST_CASE("the oldest entries make way for new ones") {
  constexpr int kCapacity = 40'000;
  const TemporaryFolder folder;
  const DiskCache cache(folder.path, "driver", kCapacity);
  for (int i = 0; i < 100; ++i) {
    cache.store(text("{}", i), std::string(2000, 'x'));
    age_by_an_hour(folder);
    std::uintmax_t bytes = 0;
    for (const fs::path& file : folder.files()) bytes += fs::file_size(file);
    CHECK(bytes <= kCapacity + 2000);
  }
  CHECK_FALSE(cache.load("0"));
  for (int i = 85; i < 100; ++i) CHECK(cache.load(text("{}", i)));
}

TEST_CASE("abandoned drafts are removed, but not those being written, nor the user's files") {
  const TemporaryFolder folder;
  const std::string hash(32, 'a');
  const auto write = [&](const std::string& name) { std::ofstream(folder.path / name) << name; };
  fs::create_directory(folder.path);
  const std::vector<std::string> others = {"notes.draft", hash, hash + ".png"};
  for (const std::string& name : others) write(name);
  write(hash + ".1.draft");
  age_by_an_hour(folder);
  write(hash + ".2.draft");

  DiskCache(folder.path, "driver", /*capacity=*/0).store("key", "value");
  CHECK_FALSE(fs::exists(folder.path / (hash + ".1.draft")));
  CHECK(fs::exists(folder.path / (hash + ".2.draft")));
  for (const std::string& name : others) CHECK(fs::exists(folder.path / name));
}

TEST_SUITE_END();

}  // namespace
}  // namespace tilewright::test

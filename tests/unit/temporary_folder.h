#pragma once

#include <filesystem>
#include <random>
#include <vector>

#include "core/error.h"
#include "device/gpu.h"

namespace tilewright::test {

struct TemporaryFolder : Resource {
  ~TemporaryFolder() override { std::filesystem::remove_all(path); }
  std::vector<std::filesystem::path> files() const {
    return {std::filesystem::directory_iterator(path), {}};
  }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / text("tilewright test {}", std::random_device()());
};

}  // namespace tilewright::test

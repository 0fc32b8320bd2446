// A model's files. This is the only part of the reader that needs a file system.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "graph/value.h"

namespace tilewright::onnx {

/// The contents of a regular file, mapped into memory.
Blob map_file(const std::filesystem::path& path);

/// The external data files of the model at a path. Each is mapped once.
class ExternalFiles {
 public:
  explicit ExternalFiles(std::filesystem::path model) : model_(std::move(model)) {}

  /// Refuses a location that leads out of the model's folder.
  Blob open(std::string_view location);

 private:
  std::filesystem::path resolve(std::string_view location) const;

  std::filesystem::path model_;
  std::map<std::string, Blob, std::less<>> files_;
};

}  // namespace tilewright::onnx

#include "device/shader_log.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/error.h"

namespace tilewright {

void log_shader(const Shader& shader, std::string_view extension) {
  const char* folder = std::getenv("TILEWRIGHT_SHADER_LOG");
  if (folder == nullptr || *folder == '\0') return;
  const std::size_t digest = std::hash<std::string>()(shader.source);
  const auto path =
      std::filesystem::path(folder) / text("{}_{:016x}.{}", shader.name, digest, extension);
  std::ofstream file(path, std::ios::binary);
  file << shader.source << std::flush;
  if (!file) fail(ErrorKind::io, "cannot write {} for TILEWRIGHT_SHADER_LOG", path.string());
}

}  // namespace tilewright

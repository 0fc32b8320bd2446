// Copies of the shaders that a process compiles, for other compilers and for people to read.
#pragma once

#include <string_view>

#include "shader/shader.h"

namespace tilewright {

/// Writes `shader` into the folder $TILEWRIGHT_SHADER_LOG, if that is set. Its name comes from its
/// text, so processes can share the folder. Any thread may call it.
void log_shader(const Shader& shader, std::string_view extension);

}  // namespace tilewright

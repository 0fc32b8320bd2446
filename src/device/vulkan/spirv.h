// GLSL 450 to SPIR-V, by glslang.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "shader/shader.h"

namespace tilewright::vulkan {

using Spirv = std::vector<std::uint32_t>;

/// Any thread may call it. The first call pays for starting glslang.
Spirv to_spirv(const Shader& shader);

std::string compiler_version();

}  // namespace tilewright::vulkan

// A kernel that has been printed in a device's language.
#pragma once

#include <string>
#include <vector>

namespace tilewright {

/// The most 32-bit uniforms that a shader has: Vulkan's guaranteed 128 bytes of push constants.
inline constexpr int kMaxUniforms = 32;

/// The entry point is `main`. Buffer `i` is at binding `i` of set 0, and in GLSL 450 the uniforms
/// are push constants.
struct Shader {
  std::string name;  ///< An identifier that says what kind of kernel it is.
  std::string source;
  std::vector<bool> writes;  ///< For each buffer, whether it is written. The rest are only read.
  int uniforms = 0;
  int invocations = 1;     ///< In a workgroup, all along x.
  bool subgroups = false;  ///< It needs full subgroups of Capabilities::subgroup_size.
};

}  // namespace tilewright

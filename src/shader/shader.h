// A kernel that has been printed in a device's language.
#pragma once

#include <string>
#include <vector>

namespace tilewright {

/// The most 32-bit uniforms that a shader has: Vulkan's guaranteed 128 bytes of push constants.
inline constexpr int kMaxUniforms = 32;

/// The entry point is `main`. Buffer `i` is at binding `i` of set 0. The uniforms are push
/// constants in GLSL 450, and a uniform buffer at the next binding in WGSL.
///
/// In GLSL ES the one buffer that is written is the render target, any other is the texture
/// `buffer<i>`, and the uniforms are `int sizes[]`. Texel `t` of buffer `i` is at
/// `(t & row_layouts[i].x, t >> row_layouts[i].y)`, and the device sets `ivec2 row_layouts[]`.
///
/// With several render targets, fragment `i` computes that many texels in a row, from texel
/// `i * render_targets` on. The device draws into textures of its own, whose layout it gives in
/// place of the written buffer's, and then interleaves them into that buffer.
struct Shader {
  std::string name;  ///< An identifier that says what kind of kernel it is.
  std::string source;
  std::vector<bool> writes;  ///< For each buffer, whether it is written. The rest are only read.
  int uniforms = 0;
  int invocations = 1;     ///< In a workgroup, all along x.
  bool subgroups = false;  ///< It needs full subgroups of Capabilities::subgroup_size.
  int render_targets = 1;
};

}  // namespace tilewright

// The textures that a shader with several render targets draws into. A buffer is one texture, so
// a second draw interleaves them into it. See shader/shader.h.
#pragma once

#include <functional>
#include <map>

#include "device/gles/texture.h"

namespace tilewright::gles {

/// Each part is made at its first use, on the context's thread, and lasts as long as the context.
class RenderTargets {
 public:
  static constexpr int kWidth = 32;

  /// Has `result` filled by `fragments` fragments of `count` texels each, a band at a time. `draw`
  /// is given the number of a band's first fragment, with the targets and the viewport set.
  void fill(Texture& result, int count, int fragments, const std::function<void(int first)>& draw);

 private:
  struct Layers {
    GLuint texture = 0;
    GLuint framebuffer = 0;
  };

  const Layers& layers(int count);
  void use_interleaving_program();

  std::map<int, Layers> layers_;  ///< By how many there are.
  GLuint program_ = 0;
  GLint settings_ = -1;
};

}  // namespace tilewright::gles

// A pipeline as a fragment shader, and a dispatch as a draw that covers its result.
#pragma once

#include <vector>

#include "device/gles/context.h"
#include "device/gles/render_targets.h"

namespace tilewright::gles {

/// Makes `program` draw one triangle that covers the viewport. Returns its fragment shader.
GLuint start_linking(GLuint program, const char* fragment_source);

/// Sets the viewport to `fragments` fragments, in rows of `width` from `first_row` on.
void cover(int fragments, int width, int first_row = 0);

/// Any thread may destroy one. Everything else must be called on the context's thread.
class Program : public Pipeline {
 public:
  /// Starts compiling. A driver that has several threads carries on meanwhile.
  Program(Context& context, const Shader& shader);
  ~Program() override;

  /// Waits for the compiler, and throws if the shader did not compile.
  void finish(const Shader& shader);

  void draw(const Dispatch& dispatch, RenderTargets& targets) const;

 private:
  /// Draws into the framebuffer that is bound, whose rows have `width` texels.
  void shade(const Dispatch& dispatch, int width, int first_fragment) const;

  Context& context_;
  GLuint program_;
  GLuint fragment_shader_;
  int result_ = 0;  ///< Which binding it writes.
  int render_targets_;
  GLint sizes_ = -1;
  GLint first_fragment_ = -1;
  GLint row_layouts_ = -1;
};

}  // namespace tilewright::gles

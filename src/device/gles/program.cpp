#include "device/gles/program.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/error.h"
#include "device/gles/texture.h"
#include "device/shader_log.h"

namespace tilewright::gles {
namespace {

/// One triangle that covers the viewport.
constexpr const char* kVertexShader = R"(#version 300 es
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
})";

std::string log_of(GLuint object, PFNGLGETSHADERINFOLOGPROC get) {
  std::array<char, 4096> log{};
  get(object, log.size(), nullptr, log.data());
  return log.data();
}

GLuint attach(GLuint program, GLenum stage, const char* source) {
  const GLuint shader = gl().CreateShader(stage);
  gl().ShaderSource(shader, 1, &source, nullptr);
  gl().CompileShader(shader);
  gl().AttachShader(program, shader);
  gl().DeleteShader(shader);  // It lasts as long as it is attached.
  return shader;
}

}  // namespace

GLuint start_linking(GLuint program, const char* fragment_source) {
  attach(program, GL_VERTEX_SHADER, kVertexShader);
  const GLuint shader = attach(program, GL_FRAGMENT_SHADER, fragment_source);
  gl().LinkProgram(program);
  return shader;
}

void cover(int fragments, int width, int first_row) {
  gl().Viewport(0, first_row, std::min(fragments, width), ((fragments - 1) / width) + 1);
}

Program::Program(Context& context, const Shader& shader)
    : context_(context),
      program_(gl().CreateProgram()),
      fragment_shader_(start_linking(program_, shader.source.c_str())),
      result_(static_cast<int>(std::ranges::find(shader.writes, true) - shader.writes.begin())),
      render_targets_(shader.render_targets) {}

Program::~Program() {
  context_.post([program = program_] { gl().DeleteProgram(program); });
}

void Program::finish(const Shader& shader) {
  GLint linked = GL_FALSE;
  gl().GetProgramiv(program_, GL_LINK_STATUS, &linked);
  check(text("compiling shader {}", shader.name));
  if (linked == GL_FALSE) {
    fail(ErrorKind::internal, "internal error: shader {} does not compile: {}{}", shader.name,
         log_of(fragment_shader_, gl().GetShaderInfoLog), log_of(program_, gl().GetProgramInfoLog));
  }
  log_shader(shader, "frag");
  sizes_ = gl().GetUniformLocation(program_, "sizes");
  first_fragment_ = gl().GetUniformLocation(program_, "first_fragment");
  row_layouts_ = gl().GetUniformLocation(program_, "row_layouts");
  gl().UseProgram(program_);
  for (int i = 0; i < std::ssize(shader.writes); ++i) {
    gl().Uniform1i(gl().GetUniformLocation(program_, text("buffer{}", i).c_str()), i);
  }
}

void Program::draw(const Dispatch& dispatch, RenderTargets& targets) const {
  const int fragments = dispatch.groups_x * dispatch.groups_y;
  if (fragments == 0) return;
  Texture& result = texture_of(dispatch.bindings.at(result_));
  if (render_targets_ > 1) {
    return targets.fill(result, render_targets_, fragments,
                        [&](int first) { shade(dispatch, RenderTargets::kWidth, first); });
  }
  result.bind_as_target();
  cover(fragments, result.width());
  shade(dispatch, result.width(), 0);
}

void Program::shade(const Dispatch& dispatch, int width, int first_fragment) const {
  std::vector<GLint> row_layouts;
  for (int i = 0; i < std::ssize(dispatch.bindings); ++i) {
    Texture& texture = texture_of(dispatch.bindings[i]);
    if (i != result_) texture.bind_for_reading(i);
    const int row = i == result_ ? width : texture.width();
    row_layouts.push_back(row - 1);
    row_layouts.push_back(std::countr_zero(static_cast<unsigned>(row)));
  }
  gl().UseProgram(program_);
  gl().Uniform1i(first_fragment_, first_fragment);
  gl().Uniform2iv(row_layouts_, static_cast<GLsizei>(dispatch.bindings.size()), row_layouts.data());
  if (!dispatch.uniforms.empty()) {
    gl().Uniform1iv(sizes_, static_cast<GLsizei>(dispatch.uniforms.size()),
                    dispatch.uniforms.data());
  }
  gl().DrawArrays(GL_TRIANGLES, 0, 3);
}

}  // namespace tilewright::gles

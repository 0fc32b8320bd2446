#include "device/gles/render_targets.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"
#include "device/gles/program.h"

namespace tilewright::gles {
namespace {

/// Every device allows a texture this high. A band then ends with a row of any result.
constexpr int kHeight = 2048;
constexpr int kBandFragments = RenderTargets::kWidth * kHeight;

constexpr const char* kInterleavingShader = R"(#version 300 es
precision highp float;
precision highp int;
uniform highp usampler2DArray targets;
uniform int settings[3];  // The number of targets, and the width and first row of the result.
out uvec4 result;
void main() {
  int texel = (int(gl_FragCoord.y) - settings[2]) * settings[1] + int(gl_FragCoord.x);
  int fragment = texel / settings[0];
  result = texelFetch(targets, ivec3(fragment & 31, fragment >> 5, texel % settings[0]), 0);
})";

}  // namespace

void RenderTargets::fill(Texture& result, int count, int fragments,
                         const std::function<void(int first)>& draw) {
  const auto [texture, framebuffer] = layers(count);
  for (int first = 0; first < fragments; first += kBandFragments) {
    const int band = std::min(fragments - first, kBandFragments);
    gl().BindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    cover(band, kWidth);
    draw(first);

    const std::array settings{count, result.width(), first * count / result.width()};
    result.bind_as_target();
    cover(band * count, result.width(), settings[2]);
    use_interleaving_program();
    gl().Uniform1iv(settings_, settings.size(), settings.data());
    gl().ActiveTexture(GL_TEXTURE0);
    gl().BindTexture(GL_TEXTURE_2D_ARRAY, texture);
    gl().DrawArrays(GL_TRIANGLES, 0, 3);
  }
}

const RenderTargets::Layers& RenderTargets::layers(int count) {
  if (const auto found = layers_.find(count); found != layers_.end()) return found->second;
  Layers made;
  gl().GenTextures(1, &made.texture);
  gl().BindTexture(GL_TEXTURE_2D_ARRAY, made.texture);
  gl().TexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  gl().TexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  gl().TexStorage3D(GL_TEXTURE_2D_ARRAY, 1, GL_RGBA32UI, kWidth, kHeight, count);
  check("allocating render targets");
  gl().GenFramebuffers(1, &made.framebuffer);
  gl().BindFramebuffer(GL_FRAMEBUFFER, made.framebuffer);
  std::vector<GLenum> attachments;
  for (int layer = 0; layer < count; ++layer) {
    attachments.push_back(GL_COLOR_ATTACHMENT0 + layer);
    gl().FramebufferTextureLayer(GL_FRAMEBUFFER, attachments.back(), made.texture, 0, layer);
  }
  gl().DrawBuffers(count, attachments.data());
  return layers_[count] = made;
}

void RenderTargets::use_interleaving_program() {
  if (program_ == 0) {
    program_ = gl().CreateProgram();
    start_linking(program_, kInterleavingShader);
    settings_ = gl().GetUniformLocation(program_, "settings");
  }
  gl().UseProgram(program_);
}

}  // namespace tilewright::gles

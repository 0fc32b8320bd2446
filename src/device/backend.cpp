#include "device/backend.h"

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "core/hash.h"

namespace tilewright {

std::vector<std::string> in_words(const Capabilities& capabilities, bool has_timer) {
  std::vector<std::string> words;
  if (!capabilities.workgroups) words.emplace_back("fragment shaders");
  if (capabilities.has_matrices(f16, f32)) {
    const MatrixShape best = capabilities.matrix_shape(f16, f32);
    words.push_back(text("cooperative matrices {}x{}x{}", best.m, best.n, best.k));
  }
  if (capabilities.subgroup_size > 0) {
    words.push_back(text("subgroups of {}", capabilities.subgroup_size));
  }
  if (capabilities.float64) words.emplace_back("f64");
  if (has_timer) words.emplace_back("timestamps");
  if (capabilities.workgroups) {
    words.push_back(text("{} of workgroup memory", Bytes{capabilities.shared_bytes}));
  }
  words.push_back(text("{} per binding", Bytes{capabilities.max_binding_bytes}));
  return words;
}

void ensure_within(const Capabilities& capabilities, const Shader& shader) {
  ensure(std::ssize(shader.writes) <= capabilities.max_bindings,
         "a shader has no more buffers than the device allows");
  ensure(!capabilities.workgroups || shader.invocations <= capabilities.max_invocations,
         "a workgroup is no larger than the device allows");
  ensure(capabilities.workgroups || std::ranges::count(shader.writes, true) == 1,
         "a fragment shader writes one buffer");
  ensure(capabilities.workgroups || shader.render_targets <= capabilities.max_render_targets,
         "a fragment shader has no more render targets than the device allows");
  ensure(shader.uniforms <= kMaxUniforms, "a shader's uniforms fit");
  ensure(!shader.subgroups || (capabilities.subgroup_size > 0 &&
                               shader.invocations % capabilities.subgroup_size == 0),
         "a shader that uses subgroups has whole ones");
}

void ensure_within(const Capabilities& capabilities, const Dispatch& dispatch) {
  ensure(!capabilities.workgroups ||
             std::max(dispatch.groups_x, dispatch.groups_y) <= capabilities.max_groups,
         "a dispatch has no more workgroups than the device allows");
  for (const Region& region : dispatch.bindings) {
    ensure(region.bytes > 0 && region.offset + region.bytes <= region.buffer->bytes,
           "a binding lies inside its buffer");
    ensure(region.bytes <= capabilities.max_binding_bytes,
           "a binding is no larger than the device allows");
    ensure(capabilities.shared_buffers ? region.offset % capabilities.offset_alignment == 0
                                       : region.offset == 0,
           "a binding starts where the device allows");
  }
}

std::vector<std::size_t> first_alike(std::span<const Dispatch> dispatches) {
  std::unordered_map<Hash, std::size_t> seen;
  std::vector<std::size_t> firsts;
  for (const Dispatch& dispatch : dispatches) {
    Hash key = reinterpret_cast<std::uintptr_t>(dispatch.pipeline.get());
    for (const auto& [buffer, offset, bytes] : dispatch.bindings)
      key = mix(mix(mix(key, reinterpret_cast<std::uintptr_t>(buffer.get())), offset), bytes);
    for (const std::int32_t uniform : dispatch.uniforms) key = mix(key, uniform);
    firsts.push_back(seen.try_emplace(key, firsts.size()).first->second);
  }
  return firsts;
}

void Callbacks::call() {
  while (!due_.empty()) {
    const std::function<void()> callback = std::move(due_.front());
    due_.pop_front();
    callback();
  }
}

}  // namespace tilewright

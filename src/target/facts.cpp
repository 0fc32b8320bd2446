#include "target/facts.h"

#include <array>

namespace tilewright {

std::string_view to_string(Backend backend) {
  constexpr std::array<std::string_view, 3> kNames = {"vulkan", "webgpu", "gles"};
  return kNames.at(static_cast<std::size_t>(backend));
}

DeviceLimits guaranteed_limits(Backend backend) {
  if (backend == Backend::gles) return {.bindings = 16, .texture_side = 2048, .render_targets = 4};
  const bool vulkan = backend == Backend::vulkan;
  return {.invocations = vulkan ? 128 : 256,
          .groups = 65535,
          .shared_bytes = 16 << 10,
          .bindings = vulkan ? 4 : 8,
          .binding_bytes = 128 << 20,
          .buffer_bytes = vulkan ? 1 << 30 : 256 << 20,
          .offset_alignment = 256};
}

}  // namespace tilewright

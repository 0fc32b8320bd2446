#include "target/quirks.h"

#include <charconv>
#include <string_view>

namespace tilewright {
namespace {

bool is_llvmpipe(const DeviceFacts& facts) { return facts.name.starts_with("llvmpipe"); }

/// Its subgroup is one CPU vector, whose width ends its name: "llvmpipe (LLVM 20, 256 bits)".
int llvmpipe_subgroup_size(std::string_view name) {
  name.remove_prefix(name.rfind(',') + 1);
  if (name.starts_with(' ')) name.remove_prefix(1);
  int bits = 0;
  std::from_chars(name.data(), name.data() + name.size(), bits);
  return bits / 32;
}

/// Of AMD's GPUs, only RDNA 3 and later have a dot product of signed with unsigned bytes. llama.cpp
/// tells them apart the same way (`get_device_architecture` in ggml-vulkan.cpp).
/// A browser names the architecture instead.
bool is_amd_driver_before_rdna3(const DeviceFacts& facts) {
  for (const char* architecture : {"amd gcn", "amd rdna-1", "amd rdna-2"}) {
    if (facts.vendor.starts_with(architecture)) return true;
  }
  return facts.backend == Backend::vulkan && facts.driver.starts_with("AMD") &&
         !facts.mixed_packed_dot;
}

}  // namespace

DriverFaults known_faults(const DeviceFacts& facts) {
  // Its time for each store to workgroup memory grows with the length of the array.
  if (compiles_with_fxc(facts)) return {.max_shared_bytes = 16 << 10};
  // A larger workgroup leaves each invocation at most half of its registers, and spills.
  if (family_of(facts) == Family::adreno) return {.max_invocations = 256};
  if (facts.backend != Backend::webgpu || facts.driver_api != DriverApi::metal) return {};

  // Both are faults of wgpu, which is also Firefox's WebGPU.
  return {
      // It reports all 31 of Metal's buffer slots as storage buffers. But the uniform buffer takes
      // one, and wgpu another for the lengths of the arrays (`create_pipeline_layout` in
      // wgpu-hal/src/metal/device.rs).
      .max_bindings = 29,

      // Metal lowers the limit for a pipeline that needs many registers, and then skips a larger
      // workgroup without an error (github.com/gfx-rs/wgpu/issues/9176). WebGPU's default limit was
      // chosen to fit (github.com/gpuweb/gpuweb/pull/1863).
      .max_invocations = 256};
}

int fixed_subgroup_size(const DeviceFacts& facts) {
  if (facts.subgroups.min_size > 0 && facts.subgroups.min_size == facts.subgroups.max_size)
    return facts.subgroups.min_size;

  // Apple's GPUs go by their own names, as Safari gives Apple as the vendor of any GPU. MoltenVK
  // reports sizes from 4 for them, which is a guess, and compiles for 32 (MVKPipeline.mm).
  const bool is_apple = facts.name.starts_with("Apple M") || facts.name.starts_with("Apple A");
  if (family_of(facts) == Family::nvidia || is_apple) return 32;
  return is_llvmpipe(facts) ? llvmpipe_subgroup_size(facts.name) : 0;
}

// On Direct3D, Intel's GPUs before Xe2 state subgroups of 8, which a shader cannot ask for (the
// proposal subgroup-size-control.md in github.com/gpuweb/gpuweb).
bool misstates_sizes_to_pin(const DeviceFacts& facts) {
  return facts.driver_api == DriverApi::direct3d && family_of(facts) == Family::intel &&
         facts.subgroups.min_size == 8;
}

// So llama.cpp found on most of Intel's GPUs before Xe2, which are those that have subgroups of 8
// (github.com/ggml-org/llama.cpp/pull/14001). AMD's own drivers emulate matrices on GPUs that have
// none (pull/11074 there, and ncnn's gpu.cpp).
bool has_slow_matrices(const DeviceFacts& facts) {
  return (family_of(facts) == Family::intel && facts.subgroups.min_size == 8) ||
         is_amd_driver_before_rdna3(facts);
}

// No adapter names its compiler. FXC stops at shader model 5.1, which has neither of these.
bool compiles_with_fxc(const DeviceFacts& facts) {
  return facts.backend == Backend::webgpu && facts.driver_api == DriverApi::direct3d &&
         !facts.subgroups.supported && !facts.float16;
}

// The tests of packed weights pass on these two. Others may give several lanes the same elements,
// as AMD's RDNA 3 does. WGSL cannot reach the elements that a lane holds.
bool has_stable_matrix_layout(const DeviceFacts& facts) {
  return facts.backend == Backend::vulkan &&
         (family_of(facts) == Family::nvidia || is_llvmpipe(facts));
}

// NVIDIA's own Vulkan driver, whether it is used directly or through wgpu or Dawn, which pass
// `pack2x16float` on as SPIR-V's PackHalf2x16. Only on Vulkan does Dawn describe an adapter by its
// driver's name and version, and a browser hides that.
bool has_exact_f16_packing(const DeviceFacts& facts) {
  return (facts.driver_api == DriverApi::vulkan && facts.driver == "NVIDIA") ||
         (facts.backend == Backend::webgpu && facts.name.starts_with("NVIDIA: "));
}

// Seen in Mesa's compiler for Xe and Xe2.
bool unrolling_spills(const DeviceFacts& facts) { return family_of(facts) == Family::intel; }

}  // namespace tilewright

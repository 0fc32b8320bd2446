#include "target/named.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace tilewright {
namespace {

constexpr int64_t kGiB = int64_t{1} << 30;

/// What the Vulkan drivers below have in common. But for NVIDIA's, the GPUs' workgroup memory,
/// subgroups, matrices and dot products are as Mesa 26 reports them.
DeviceFacts vulkan_gpu(std::string name, GpuKind kind, int64_t shared_bytes,
                       int64_t binding_bytes) {
  return {.backend = Backend::vulkan,
          .driver_api = DriverApi::vulkan,
          .name = std::move(name),
          .kind = kind,
          .limits = {.invocations = 1024,
                     .groups = 65535,
                     .shared_bytes = shared_bytes,
                     .bindings = 1 << 16,
                     .binding_bytes = binding_bytes,
                     .buffer_bytes = 4 * kGiB - 4,
                     .offset_alignment = 16},
          .float16 = true,
          .int8 = true,
          .float_controls = true};
}

SubgroupFacts subgroups_of(int min_size, int max_size, int per_workgroup) {
  return {.supported = true,
          .min_size = min_size,
          .max_size = max_size,
          .can_pin = true,
          .per_workgroup = per_workgroup};
}

std::vector<MatrixMultiply> matrices_of(MatrixShape halves, MatrixShape bytes) {
  return {{halves, f16, f32}, {halves, f16, f16}, {bytes, i8, i32}, {bytes, u8, u32}};
}

DeviceFacts nvidia() {
  DeviceFacts facts = vulkan_gpu("NVIDIA H100", GpuKind::discrete, 48 << 10, 4 * kGiB - 1);
  facts.driver = "NVIDIA";
  facts.compute_units = 132;
  facts.subgroups = subgroups_of(32, 32, 32);
  facts.matrices = matrices_of({16, 16, 16}, {16, 16, 32});
  facts.float64 = facts.packed_dot = facts.mixed_packed_dot = true;
  return facts;
}

DeviceFacts amd_gcn() {
  DeviceFacts facts = vulkan_gpu("AMD Renoir", GpuKind::integrated, 64 << 10, 4 * kGiB - 1);
  facts.compute_units = 8;
  facts.subgroups = subgroups_of(64, 64, 16);
  facts.float64 = true;
  return facts;
}

DeviceFacts amd_rdna() {
  DeviceFacts facts = vulkan_gpu("AMD Navi 31", GpuKind::discrete, 64 << 10, 4 * kGiB - 1);
  facts.compute_units = 96;
  facts.subgroups = subgroups_of(32, 64, 32);
  facts.matrices = matrices_of({16, 16, 16}, {16, 16, 16});
  facts.float64 = facts.packed_dot = facts.mixed_packed_dot = true;
  return facts;
}

DeviceFacts intel() {
  DeviceFacts facts = vulkan_gpu("Intel Arc A770", GpuKind::discrete, 48 << 10, 4 * kGiB - 1);
  facts.subgroups = subgroups_of(8, 32, 128);
  facts.matrices = {{{8, 8, 16}, f16, f32}, {{8, 8, 32}, i8, i32}, {{8, 8, 32}, u8, u32}};
  facts.packed_dot = facts.mixed_packed_dot = true;
  return facts;
}

DeviceFacts intel_xe2() {
  DeviceFacts facts = vulkan_gpu("Intel Lunar Lake", GpuKind::integrated, 48 << 10, 2 * kGiB);
  facts.subgroups = subgroups_of(16, 32, 128);
  facts.matrices = matrices_of({8, 16, 16}, {8, 16, 32});
  facts.packed_dot = facts.mixed_packed_dot = true;
  return facts;
}

DeviceFacts apple() {
  DeviceFacts facts = vulkan_gpu("Apple M1", GpuKind::integrated, 32 << 10, 2 * kGiB - 1);
  facts.subgroups = subgroups_of(32, 32, 32);
  return facts;
}

DeviceFacts adreno() {
  DeviceFacts facts = vulkan_gpu("Adreno 740", GpuKind::integrated, 32 << 10, 128 << 20);
  facts.subgroups = subgroups_of(64, 128, 16);
  facts.mixed_packed_dot = true;  // But not that of two signed words.
  return facts;
}

DeviceFacts mali() {
  DeviceFacts facts = vulkan_gpu("Mali-G610", GpuKind::integrated, 32 << 10, 256 << 20);
  facts.limits.invocations = 512;
  facts.subgroups = subgroups_of(16, 16, 32);
  facts.packed_dot = true;
  return facts;
}

/// A GPU as wgpu-native shows it, with no matrices and no f64.
DeviceFacts through_wgpu(const DeviceFacts& gpu, DriverApi api) {
  return {.backend = Backend::webgpu,
          .driver_api = api,
          .driver = gpu.driver,
          .name = gpu.name,
          .kind = gpu.kind,
          .limits = gpu.limits,
          .subgroups = {.supported = true},
          .float16 = true,
          .packed_dot = true};
}

/// A GPU as Chromium shows it, with every feature that Dawn has.
DeviceFacts through_dawn(const DeviceFacts& gpu, DriverApi api) {
  DeviceFacts facts = through_wgpu(gpu, api);
  facts.limits.shared_bytes = 32 << 10;
  facts.subgroups = subgroups_of(gpu.subgroups.min_size, gpu.subgroups.max_size, 0);
  facts.matrices = gpu.matrices;
  facts.int8 = true;
  return facts;
}

/// The family with the largest budgets, under Direct3D's own limit on workgroup memory.
DeviceFacts through_fxc() {
  DeviceFacts facts = through_wgpu(nvidia(), DriverApi::direct3d);
  facts.limits.shared_bytes = 32 << 10;
  facts.subgroups = {};
  facts.float16 = false;
  return facts;
}

DeviceFacts least(Backend backend) {
  return {.backend = backend, .limits = guaranteed_limits(backend)};
}

struct Named {
  std::string_view name;
  DeviceFacts (*facts)();
};

constexpr auto kNamed = std::to_array<Named>({
    {"nvidia", nvidia},
    {"amd-gcn", amd_gcn},
    {"amd-rdna", amd_rdna},
    {"intel", intel},
    {"intel-xe2", intel_xe2},
    {"apple", apple},
    {"adreno", adreno},
    {"mali", mali},
    {"vulkan", [] { return least(Backend::vulkan); }},
    {"webgpu", [] { return least(Backend::webgpu); }},
    {"webgpu-nvidia", [] { return through_wgpu(nvidia(), DriverApi::vulkan); }},
    {"webgpu-apple", [] { return through_wgpu(apple(), DriverApi::metal); }},
    {"webgpu-amd", [] { return through_dawn(amd_rdna(), DriverApi::vulkan); }},
    {"webgpu-intel", [] { return through_dawn(intel(), DriverApi::direct3d); }},
    {"webgpu-fxc", through_fxc},
    {"webgl2", [] { return least(Backend::gles); }},
});

}  // namespace

std::vector<std::string> named_targets() {
  std::vector<std::string> names;
  for (const Named& named : kNamed) names.emplace_back(named.name);
  return names;
}

Target named_target(std::string_view name, const CapabilityMask& mask) {
  const auto named = std::ranges::find(kNamed, name, &Named::name);
  if (named == kNamed.end()) {
    fail(ErrorKind::invalid_input, "there is no target \"{}\"; the targets are: {}", name,
         join(named_targets()));
  }
  Target target = make_target(named->facts(), mask);

  // A real device is asked for this by running a shader. Of these GPUs only NVIDIA's has a stable
  // layout: two 16×8 fragments side by side, as PTX documents them for mma.m16n8k16.
  if (target.caps.stable_matrix_layout && target.caps.has_matrices(f16, f32)) {
    target.caps.matrix_layout = {.elements = {0, 1, 128, 129, 8, 9, 136, 137},
                                 .lane_bits = {2, 4, 16, 32, 64}};
    target.caps.b_layout = {.elements = {0, 1, 8, 9, 128, 129, 136, 137},
                            .lane_bits = {2, 4, 16, 32, 64}};
  }
  return target;
}

}  // namespace tilewright

// What is made of the facts that drivers report. No device is needed.
#include "target/target.h"

#include <doctest/doctest.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "kernels/families.h"
#include "target/features.h"
#include "target/named.h"

namespace tilewright::test {
namespace {

DeviceFacts facts_of(Backend backend, std::string name) {
  return {.backend = backend,
          .name = std::move(name),
          .limits = {.invocations = 1024,
                     .groups = 65535,
                     .shared_bytes = 32 << 10,
                     .bindings = 31,
                     .binding_bytes = 1 << 30,
                     .buffer_bytes = 1 << 30,
                     .offset_alignment = 32,
                     .texture_side = 16383}};
}

int subgroup_size(DeviceFacts facts, SubgroupFacts subgroups, std::string_view mask = "") {
  facts.subgroups = subgroups;
  return make_target(facts, parse_mask(mask)).caps.subgroup_size;
}

TEST_SUITE_BEGIN("target");

TEST_CASE("a family is recognised however a driver names it") {
  const std::vector<std::pair<DeviceFacts, Family>> cases = {
      {{.vendor_id = 0x10de, .name = "Tesla T4"}, Family::nvidia},
      {{.vendor = "nvidia ampere"}, Family::nvidia},
      {{.name = "ANGLE (NVIDIA, NVIDIA GeForce RTX 3060 Direct3D11)"}, Family::nvidia},
      {{.vendor_id = 0x1002, .subgroups = {.min_size = 32, .max_size = 64}}, Family::amd_rdna},
      {{.vendor_id = 0x1002, .subgroups = {.min_size = 64, .max_size = 64}}, Family::amd_gcn},
      {{.vendor = "amd gcn-5"}, Family::amd_gcn},
      {{.name = "Mesa Intel(R) Xe Graphics (TGL GT2)"}, Family::intel},
      {{.vendor_id = 0x10005, .name = "Apple M1 (G13G A0)"}, Family::apple},
      {{.vendor = "Apple Inc.", .name = "AMD Radeon Pro 5500M"}, Family::amd_rdna},
      {{.vendor = "qualcomm adreno-7xx"}, Family::adreno},
      {{.vendor = "ARM", .name = "Mali-G78"}, Family::mali},
      {{.vendor = "arm valhall"}, Family::mali},
      {{.vendor = "Mesa", .name = "llvmpipe (LLVM 15.0.6, 256 bits)"}, Family::software},
      {{.vendor_id = 0x8086, .kind = GpuKind::software}, Family::software},
      {{.vendor_id = 0x1010, .name = "PowerVR Rogue GE8320"}, Family::unknown},
      {{}, Family::unknown},
  };
  for (const auto& [facts, family] : cases) {
    INFO(facts.vendor, " ", facts.name);
    CHECK(profile_of(facts).family == family);
  }
}

TEST_CASE("compute units are those that the driver states, or else an estimate") {
  const auto units = [](const DeviceFacts& facts) { return profile_of(facts).compute_units; };
  CHECK(units({.vendor_id = 0x10de, .kind = GpuKind::discrete, .compute_units = 132}) == 132);

  // wgpu-native and a browser describe one card differently, and must plan alike for it.
  CHECK(units({.backend = Backend::webgpu, .vendor_id = 0x10de, .kind = GpuKind::discrete}) == 64);
  CHECK(units({.backend = Backend::webgpu, .vendor = "nvidia ampere"}) == 64);
  CHECK(units({.backend = Backend::gles, .vendor = "NVIDIA Corporation"}) == 16);
}

TEST_CASE("subgroups are used where their size is pinned, or cannot vary") {
  const DeviceFacts rdna = facts_of(Backend::vulkan, "AMD Radeon");
  const SubgroupFacts pinnable{true, 32, 64, true, 16};
  CHECK(subgroup_size(rdna, pinnable) == 32);
  CHECK(subgroup_size(rdna, pinnable, "subgroup-size=64") == 64);
  CHECK(subgroup_size(rdna, pinnable, "no-subgroups") == 0);
  CHECK_THROWS_WITH(subgroup_size(rdna, pinnable, "subgroup-size=16"),
                    doctest::Contains("no subgroups of 16"));
  CHECK(subgroup_size(rdna, {true, 32, 64}) == 0);
  CHECK(subgroup_size(rdna, {true, 64, 64}) == 64);
  CHECK(subgroup_size(rdna, {false, 64, 64}) == 0);

  // wgpu-native states no sizes, and a browser on Direct3D 12 too wide a range.
  const auto on_webgpu = [](std::string name) {
    return facts_of(Backend::webgpu, std::move(name));
  };
  CHECK(subgroup_size(on_webgpu("NVIDIA H100"), {true}) == 32);
  CHECK(subgroup_size(on_webgpu("nvidia ampere"), {true, 32, 128}) == 32);
  CHECK(subgroup_size(on_webgpu("Apple M2"), {true}) == 32);
  CHECK(subgroup_size(on_webgpu("llvmpipe (LLVM 20, 128 bits)"), {true}) == 4);
  CHECK(subgroup_size(on_webgpu("Intel(R) UHD Graphics"), {true}) == 0);
}

TEST_CASE("a browser's subgroups are pinned, or else taken to have their least size") {
  const auto caps_of = [](std::string vendor, SubgroupFacts subgroups,
                          DriverApi api = DriverApi::unknown) {
    DeviceFacts facts = facts_of(Backend::webgpu, "");
    facts.vendor = std::move(vendor);
    facts.driver_api = api;
    facts.subgroups = subgroups;
    facts.matrices = {{{16, 16, 16}, f16, f32}};
    facts.float16 = true;
    return make_target(facts).caps;
  };
  const Capabilities pinned = caps_of("amd rdna-3", {true, 32, 64, true});
  CHECK(pinned.subgroup_size == 32);
  CHECK(pins_subgroups(pinned));
  CHECK(pinned.max_invocations == 512);
  CHECK(pinned.has_matrices(f16, f32));
  CHECK(caps_of("amd rdna-3", {true, 32, 64, true}, DriverApi::direct3d).max_invocations == 1024);
  CHECK(caps_of("amd rdna-2", {true, 32, 64, true}).matrices.empty());

  for (const Capabilities& varying :
       {caps_of("amd rdna-3", {true, 8, 64}),
        caps_of("intel gen-12lp", {true, 8, 128, true}),  // Pinning would leave 64 invocations.
        caps_of("intel gen-12lp", {true, 8, 16, true}, DriverApi::direct3d)}) {
    CHECK(varying.subgroup_size == 8);
    CHECK(may_have_wider_subgroups(varying));
    CHECK_FALSE(pins_subgroups(varying));
    CHECK(varying.matrices.empty());
  }

  const Capabilities fixed = caps_of("nvidia ampere", {true, 32, 32, true});
  CHECK_FALSE(pins_subgroups(fixed));
  CHECK_FALSE(may_have_wider_subgroups(fixed));
  CHECK(fixed.has_matrices(f16, f32));
  CHECK_FALSE(fixed.stable_matrix_layout);
  // Dawn would refuse a workgroup of fewer than 128 invocations.
  CHECK(caps_of("nvidia ampere", {true, 32, 128}).matrices.empty());
  CHECK(caps_of("apple", {false, 4, 64}).subgroup_size == 0);
}

TEST_CASE("each family has its own subgroup size") {
  const std::map<std::string, int> sizes = {{"nvidia", 32}, {"amd-gcn", 64},   {"amd-rdna", 32},
                                            {"intel", 8},   {"intel-xe2", 16}, {"apple", 32},
                                            {"adreno", 64}, {"mali", 16}};
  for (const auto& [name, size] : sizes) {
    INFO(name);
    CHECK(named_target(name).caps.subgroup_size == size);
  }
}

TEST_CASE("Apple's GPUs have subgroups under MoltenVK, which cannot pin them") {
  for (const char* name : {"Apple M3 Pro", "Apple A17 Pro GPU"}) {
    DeviceFacts facts = facts_of(Backend::vulkan, name);
    facts.subgroups = {true, 4, 32};
    const Capabilities caps = make_target(facts).caps;
    CHECK(caps.subgroup_size == 32);
    CHECK(caps.min_subgroup_size == caps.max_subgroup_size);  // So no pipeline asks for a size.
  }
  CHECK(subgroup_size(facts_of(Backend::vulkan, "Intel Iris Plus"), {true, 8, 32}) == 0);
}

TEST_CASE("an unknown GPU has no larger budgets than a known one with as many registers") {
  const Profile unknown = profile_of({.vendor_id = 0x1010, .name = "PowerVR Rogue GE8320"});
  for (const char* name : {"amd-gcn", "amd-rdna", "intel", "apple", "adreno"}) {
    INFO(name);
    CHECK(unknown.budget.product <= named_target(name).profile.budget.product);
    CHECK(unknown.budget.attention <= named_target(name).profile.budget.attention);
  }
}

TEST_CASE("cooperative matrices are used only where they are real") {
  DeviceFacts facts = facts_of(Backend::vulkan, "AMD Radeon");
  facts.subgroups = {true, 32, 64, true, 16};
  facts.matrices = {{{16, 16, 16}, f16, f32}};
  facts.float16 = true;
  const auto has_matrices = [&](std::string driver, bool is_rdna3) {
    facts.driver = std::move(driver);
    facts.mixed_packed_dot = is_rdna3;
    return !make_target(facts).caps.matrices.empty();
  };
  CHECK_FALSE(has_matrices("AMD proprietary driver", false));
  CHECK_FALSE(has_matrices("AMD open-source driver", false));
  CHECK(has_matrices("AMD proprietary driver", true));
  CHECK(has_matrices("radv", true));

  CHECK(named_target("intel").caps.matrices.empty());
  CHECK(named_target("intel-xe2").caps.matrix_shape(i8, i32).k == 32);
}

TEST_CASE("the tuner's second candidate is in registers where the default is on matrices") {
  for (const char* name : {"nvidia", "amd-rdna", "intel-xe2", "webgpu-amd"}) {
    INFO(name);
    const Target target = named_target(name);
    const auto check = [&](const Problem& problem) {
      const std::vector<Schedule> all = candidates(problem, target);
      CHECK(text_of(all.at(0)).form == ScheduleText::Form::matrices);
      CHECK(text_of(all.at(1)).form == ScheduleText::Form::registers);
    };
    const ProductTypes halves{.operands = f16};
    check(MatmulProblem{.m = 512, .n = 512, .k = 512, .types = halves});
    check(MatmulProblem{.m = 512, .n = 512, .k = 512, .types = {i8, i32}});
    check(AttentionProblem{96, 512, 512, 64, 64, halves});
  }
}

TEST_CASE("an untuned attention leaves 4 subgroups resident on each of RDNA's two SIMDs") {
  const Target target = named_target("amd-rdna");
  for (const DType operands : {f32, f16}) {
    for (const int64_t head : {32, 64, 80, 128}) {
      const AttentionProblem problem{16, 512, 512, head, head, {operands}};
      INFO(to_string(problem));
      const AttentionSchedule chosen = candidates(problem, target).front();
      const auto [invocations, shared_bytes] = footprint(chosen, problem, target.caps);
      CHECK((64 << 10) / shared_bytes * invocations >= 2 * 4 * 32);
      CHECK((chosen.unit == MultiplyUnit::matrices) == (operands == f16));
    }
  }
}

TEST_CASE("shaders are kept small only where FXC compiles them") {
  DeviceFacts facts = facts_of(Backend::webgpu, "NVIDIA GeForce RTX 3060");
  facts.driver_api = DriverApi::direct3d;
  facts.packed_dot = true;
  const Target fxc = make_target(facts);
  CHECK(fxc.caps.simulates_loops);
  CHECK(fxc.caps.shared_bytes == 16 << 10);
  CHECK_FALSE(fxc.caps.packed_dot);

  facts.float16 = true;
  const Target dxc = make_target(facts);
  CHECK_FALSE(dxc.caps.simulates_loops);
  CHECK(dxc.caps.shared_bytes == 32 << 10);
  CHECK(dxc.profile.budget.product > fxc.profile.budget.product);
}

TEST_CASE("a workgroup has no more pinned subgroups than the driver allows") {
  DeviceFacts facts = facts_of(Backend::vulkan, "Unknown");
  facts.limits.invocations = 2048;
  facts.subgroups = {true, 64, 128, true, 16};
  CHECK(make_target(facts).caps.max_invocations == 1024);
  CHECK(make_target(facts, {.no_subgroups = true}).caps.max_invocations == 2048);

  facts.name = "Adreno 740";
  CHECK(make_target(facts).caps.max_invocations == 256);
}

TEST_CASE("the best matrix shape is found by its types") {
  DeviceFacts facts = facts_of(Backend::vulkan, "NVIDIA");
  facts.subgroups = {true, 32, 32};
  facts.float16 = facts.int8 = true;
  facts.matrices = {{{16, 8, 8}, f16, f32},
                    {{16, 16, 32}, i8, i32},
                    {{16, 8, 16}, f16, f16},
                    {{16, 16, 16}, f16, f32}};
  const Capabilities caps = make_target(facts).caps;
  CHECK(caps.matrix_shape(f16, f32).n == 16);
  CHECK(caps.matrix_shape(f16, f32).k == 16);
  CHECK(caps.matrix_shape(f16, f16).n == 8);
  CHECK(caps.matrix_shape(i8, i32).k == 32);
  CHECK_FALSE(caps.has_matrices(u8, u32));
  CHECK(caps.stable_matrix_layout);

  CHECK(make_target(facts, parse_mask("no-f16")).caps.matrices.size() == 1);
  CHECK(make_target(facts, parse_mask("no-int8")).caps.matrices.size() == 3);
  CHECK(make_target(facts, parse_mask("no-subgroups")).caps.matrices.empty());
  facts.name = "AMD Radeon";
  CHECK_FALSE(make_target(facts).caps.stable_matrix_layout);
}

TEST_CASE("WebGPU on Metal keeps below the limits that wgpu overstates") {
  DeviceFacts facts = facts_of(Backend::webgpu, "Apple M1");
  facts.driver_api = DriverApi::metal;
  CHECK(make_target(facts).caps.max_bindings == 29);
  CHECK(make_target(facts).caps.max_invocations == 256);
  CHECK(make_target(facts, {.minimum_limits = true}).caps.max_bindings == 8);

  facts.driver_api = DriverApi::vulkan;
  CHECK(make_target(facts).caps.max_bindings == 31);
  CHECK(make_target(facts).caps.max_invocations == 1024);
}

TEST_CASE("a fragment shader's textures are squares whose side is a power of 2") {
  const DeviceFacts facts = facts_of(Backend::gles, "Mali-G78");
  const Capabilities caps = make_target(facts).caps;
  CHECK_FALSE(caps.workgroups);
  CHECK(caps.max_texture_side == 8192);
  CHECK(caps.max_binding_bytes == int64_t{16} * 8192 * 8192);
  CHECK(make_target(facts, {.minimum_limits = true}).caps.max_binding_bytes == 64 << 20);
}

TEST_CASE("a GPU that may render in tiles is given four render targets at most") {
  const auto render_targets = [](const char* name, int offered) {
    DeviceFacts facts = facts_of(Backend::gles, name);
    facts.limits.render_targets = offered;
    return make_target(facts).caps.max_render_targets;
  };
  CHECK(render_targets("Apple GPU", 8) == 4);
  CHECK(render_targets("NVIDIA H200", 16) == 8);
  CHECK(render_targets("NVIDIA H200", 4) == 4);
}

TEST_CASE("arithmetic is trusted only where it is known to be right") {
  for (const std::string& name : named_targets()) {
    INFO(name);
    CHECK(named_target(name).caps.exact_f16_packing == name.ends_with("nvidia"));
    const Capabilities hostile = named_target(name, parse_mask("hostile-arithmetic")).caps;
    CHECK(hostile.hostile_arithmetic);
    CHECK_FALSE(hostile.exact_f16_packing);
  }
  DeviceFacts facts = facts_of(Backend::vulkan, "NVIDIA GeForce RTX 3060 (NVK GA106)");
  facts.driver_api = DriverApi::vulkan;
  facts.driver = "NVK";
  CHECK_FALSE(make_target(facts).caps.exact_f16_packing);
  CHECK(make_target(facts_of(Backend::webgpu, "NVIDIA: 580.178.04")).caps.exact_f16_packing);
  CHECK_FALSE(make_target(facts_of(Backend::webgpu, "nvidia ampere")).caps.exact_f16_packing);

  CHECK_FALSE(make_target(facts).caps.float_controls);
  CHECK(named_target("amd-rdna").caps.float_controls);
  CHECK_FALSE(named_target("amd-rdna", parse_mask("no-float-controls")).caps.float_controls);
}

TEST_SUITE_END();

}  // namespace
}  // namespace tilewright::test

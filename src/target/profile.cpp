#include "target/profile.h"

#include <algorithm>
#include <array>

namespace tilewright {
namespace {

// Fitted on an NVIDIA H100, and those of matrices on an H200.
constexpr ProductRates kNvidiaRegisterRates{.multiply = 0.005894,
                                            .deep_tile = 0.003411,
                                            .shared_read = 0.006706,
                                            .load = 0.005171,
                                            .gather = 0.002164,
                                            .cache_line = 0.7949,
                                            .register_move = 0.007407,
                                            .barrier = 12.75,
                                            .epilogue = 0.04688,
                                            .group_start = 420.9,
                                            .step_latency = 205.6,
                                            .store = 58.15,
                                            .instruction_fetch = 0.9396,
                                            .overlap = 1.828,
                                            .steps_to_drift = 104.5,
                                            .second_pass = 2410,
                                            .partial_sum = 0.3298,
                                            .other_registers = 15.43,
                                            .operand_registers = 3.79};

constexpr ProductRates kNvidiaMatrixRates{.multiply = 0.00047,
                                          .shared_read = 0.0076,
                                          .load = 0.0062,
                                          .gather = 0.011,
                                          .cache_line = 0.86,
                                          .register_move = 0.0017,
                                          .barrier = 2.9,
                                          .epilogue = 0.02,
                                          .group_start = 540,
                                          .step_latency = 430,
                                          .store = 64,
                                          .second_pass = 5800,
                                          .partial_sum = 0.26,
                                          .other_registers = 75,
                                          .operand_registers = 1};

/// No other family has been timed, so each has NVIDIA's rates, but for the registers: Mesa's
/// compilers keep an operand in flight in just one.
constexpr ProductRates untimed(ProductRates rates) {
  rates.other_registers = 40;
  rates.operand_registers = 1;
  return rates;
}

/// Where a family's generations differ, a profile has the figures of a common recent one.
/// `compute_units` is that of a typical integrated GPU. Only NVIDIA's has been timed. For the
/// others, `resident_groups` and `cache_line_bytes` are estimates, and `widens_tiles` is whichever
/// gives Mesa's code the greater share of arithmetic.
constexpr Profile kNvidia{
    // An H100's SM: the CUDA programming guide's table for compute capability 9.0. Of its 228 KiB
    // of shared memory, each workgroup loses 1 KiB to the driver.
    .family = Family::nvidia,
    .compute_units = 16,
    .unit = {.registers = 65536,
             .registers_per_invocation = 255,
             .shared_bytes = 220'000,
             .resident_invocations = 2048,
             .resident_groups = 32,
             .fmas_per_cycle = 128},
    .cache_line_bytes = 128,
    .preferred_subgroup_size = 32,
    .widens_tiles = true,
    .register_rates = kNvidiaRegisterRates,
    .matrix_rates = kNvidiaMatrixRates};

constexpr auto kProfiles = std::to_array<Profile>({
    kNvidia,

    // Mesa's ac_gpu_info.c: four SIMDs, each with 256 registers for 64 lanes and up to 10 waves.
    {.family = Family::amd_gcn,
     .compute_units = 8,
     .unit = {.registers = 65536,
              .registers_per_invocation = 256,
              .shared_bytes = 64 << 10,
              .resident_invocations = 2560,
              .resident_groups = 16,
              .fmas_per_cycle = 64},
     .cache_line_bytes = 64,
     .preferred_subgroup_size = 64,
     .budget = {.product = 160, .attention = 216, .resident_subgroups = 4},
     .widens_tiles = true,
     .register_rates = untimed(kNvidiaRegisterRates),
     .matrix_rates = untimed(kNvidiaMatrixRates)},

    // The same file, for RDNA 2: two SIMDs, each with 512 registers for 64 lanes and up to 16
    // waves. The larger RDNA 3 and 4 parts have half as many registers again.
    {.family = Family::amd_rdna,
     .compute_units = 12,
     .unit = {.registers = 65536,
              .registers_per_invocation = 256,
              .shared_bytes = 64 << 10,
              .resident_invocations = 1024,
              .resident_groups = 16,
              .fmas_per_cycle = 64},
     .cache_line_bytes = 128,
     .preferred_subgroup_size = 32,
     .budget = {.product = 160, .attention = 216, .resident_subgroups = 8},
     .register_rates = untimed(kNvidiaRegisterRates),
     .matrix_rates = untimed(kNvidiaMatrixRates)},

    // Intel's oneAPI GPU optimization guide, for Xe-LP: a dual subslice runs 112 threads, each with
    // 128 registers of 8 lanes. A wider subgroup would divide those, so the narrowest is preferred.
    // On Xe2 that is 16, and so is the width of its registers.
    {.family = Family::intel,
     .compute_units = 6,
     .unit = {.registers = 114'688,
              .registers_per_invocation = 128,
              .shared_bytes = 128 << 10,
              .resident_invocations = 896,
              .resident_groups = 16,
              .fmas_per_cycle = 128},
     .cache_line_bytes = 64,
     .preferred_subgroup_size = 8,
     .budget = {.product = 108, .attention = 100},
     .widens_tiles = true,
     .register_rates = untimed(kNvidiaRegisterRates),
     .matrix_rates = untimed(kNvidiaMatrixRates)},

    // An M1's core, as github.com/philipturner/metal-benchmarks measures it: 208 KiB of registers.
    {.family = Family::apple,
     .compute_units = 8,
     .unit = {.registers = 53248,
              .registers_per_invocation = 128,
              .shared_bytes = 60 << 10,
              .resident_invocations = 3072,
              .resident_groups = 24,
              .fmas_per_cycle = 128},
     .cache_line_bytes = 128,
     .preferred_subgroup_size = 32,
     .budget = {.product = 112, .attention = 108},
     .register_rates = untimed(kNvidiaRegisterRates),
     .matrix_rates = untimed(kNvidiaMatrixRates)},

    // Mesa's ir3 compiler, for the 600 and 700 series: an invocation addresses 48 vectors of 4
    // registers, out of 96 for each of 128 lanes.
    {.family = Family::adreno,
     .compute_units = 4,
     .unit = {.registers = 49152,
              .registers_per_invocation = 192,
              .shared_bytes = 32 << 10,
              .resident_invocations = 1024,
              .resident_groups = 16,
              .fmas_per_cycle = 128},
     .cache_line_bytes = 64,
     .preferred_subgroup_size = 64,
     .budget = {.product = 108, .attention = 136},
     .widens_tiles = true,
     .register_rates = untimed(kNvidiaRegisterRates),
     .matrix_rates = untimed(kNvidiaMatrixRates)},

    // Mesa's Panfrost, for Valhall: 1024 invocations of up to 32 registers, or 512 of up to 64.
    // Workgroup memory is ordinary cached memory, so this is only what one workgroup may have.
    {.family = Family::mali,
     .compute_units = 8,
     .unit = {.registers = 32768,
              .registers_per_invocation = 64,
              .shared_bytes = 32 << 10,
              .resident_invocations = 1024,
              .resident_groups = 16,
              .fmas_per_cycle = 64},
     .cache_line_bytes = 64,
     .preferred_subgroup_size = 16,
     .budget = {.product = 56, .attention = 76},
     .register_rates = untimed(kNvidiaRegisterRates),
     .matrix_rates = untimed(kNvidiaMatrixRates)},

    // Software drivers are for tests, which are worth most on the schedules that a real GPU gets.
    {.family = Family::software,
     .compute_units = 16,
     .unit = kNvidia.unit,
     .cache_line_bytes = kNvidia.cache_line_bytes,
     .preferred_subgroup_size = kNvidia.preferred_subgroup_size,
     .register_rates = kNvidiaRegisterRates,
     .matrix_rates = kNvidiaMatrixRates},

    // Modest, because a tile that is too small loses less than one that spills.
    {.family = Family::unknown,
     .compute_units = 16,
     .unit = {.registers = 32768,
              .registers_per_invocation = 128,
              .shared_bytes = 32 << 10,
              .resident_invocations = 1024,
              .resident_groups = 16,
              .fmas_per_cycle = 64},
     .cache_line_bytes = 64,
     .preferred_subgroup_size = 32,
     .budget = {.product = 96, .attention = 100},
     .widens_tiles = true,
     .register_rates = untimed(kNvidiaRegisterRates),
     .matrix_rates = untimed(kNvidiaMatrixRates)},
});

/// FXC's time grows faster than a shader's length.
constexpr Budget kFxcBudget{.product = 76, .attention = 100};

constexpr int kUnitsOfDiscreteGpu = 64;

/// Browsers do not tell the kind of a GPU, and nearly all of NVIDIA's are discrete. GLES is left at
/// the smaller estimate, as its shaders are much slower.
bool seems_discrete(const DeviceFacts& facts, Family family) {
  return facts.kind == GpuKind::discrete ||
         (facts.kind == GpuKind::other && facts.backend == Backend::webgpu &&
          family == Family::nvidia);
}

}  // namespace

Profile profile_of(const DeviceFacts& facts) {
  Profile profile = *std::ranges::find(kProfiles, family_of(facts), &Profile::family);
  if (facts.compute_units > 0) {
    profile.compute_units = facts.compute_units;
  } else if (seems_discrete(facts, profile.family)) {
    profile.compute_units = kUnitsOfDiscreteGpu;
  }
  if (compiles_with_fxc(facts)) {
    profile.budget.product = std::min(profile.budget.product, kFxcBudget.product);
    profile.budget.attention = std::min(profile.budget.attention, kFxcBudget.attention);
  }
  profile.faults = known_faults(facts);
  return profile;
}

}  // namespace tilewright

#include "target/target.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/error.h"
#include "target/features.h"
#include "target/named.h"
#include "target/play.h"
#include "target/quirks.h"

namespace tilewright {
namespace {

/// No kernel has a use for more.
constexpr int kMostBindings = 32;

/// Bindings, like the texels of a fragment shader's buffers, are whole vectors of four words.
constexpr int64_t kVectorBytes = 16;

/// A tensor that starts on a cache line is read in fewer transactions.
constexpr int kLeastAlignment = 128;

/// Kernels count on workgroups of this size, which every Vulkan device has.
constexpr int kLeastInvocations = 128;

int at_most(int64_t limit, int most = std::numeric_limits<int>::max()) {
  return static_cast<int>(std::min<int64_t>(limit, most));
}

/// A GPU that renders in tiles keeps every target's pixels on the chip, and Apple's refuse more
/// than 64 bytes to a pixel. So only the families that are known to take 8 targets of 16 bytes get
/// them.
int most_wide_render_targets(const DeviceFacts& facts) {
  const Family family = family_of(facts);
  const bool may_use_tiles = family == Family::apple || family == Family::adreno ||
                             family == Family::mali || family == Family::unknown;
  return may_use_tiles ? 4 : 8;
}

Capabilities fragment_limits(const DeviceFacts& facts) {
  const DeviceLimits& limits = facts.limits;
  const int side = at_most(std::bit_floor(static_cast<std::uint32_t>(limits.texture_side)));
  const int64_t texture_bytes = kVectorBytes * side * side;
  return {.language = Language::glsl_es,
          .workgroups = false,
          .max_groups = std::numeric_limits<int>::max(),
          .shared_bytes = 0,
          .max_bindings = at_most(limits.bindings, kMostBindings),
          .max_binding_bytes = std::min(texture_bytes, int64_t{1} << 31),
          .max_buffer_bytes = texture_bytes,
          .shared_buffers = false,
          .max_texture_side = side,
          .max_render_targets = at_most(limits.render_targets, most_wide_render_targets(facts))};
}

Capabilities compute_limits(const DeviceFacts& facts, const DriverFaults& faults) {
  const DeviceLimits& limits = facts.limits;
  const bool vulkan = facts.backend == Backend::vulkan;
  return {.language = vulkan ? Language::glsl450 : Language::wgsl,
          .max_invocations = at_most(limits.invocations, faults.max_invocations),
          .max_groups = at_most(limits.groups),
          .shared_bytes = at_most(limits.shared_bytes, faults.max_shared_bytes),
          .max_bindings = at_most(limits.bindings, std::min(kMostBindings, faults.max_bindings)),
          .max_binding_bytes =
              std::min(limits.binding_bytes, limits.buffer_bytes) / kVectorBytes * kVectorBytes,
          .max_buffer_bytes = limits.buffer_bytes,
          // WebGPU does not let one dispatch bind a buffer both read-only and writable.
          .shared_buffers = vulkan,
          .offset_alignment = std::max(at_most(limits.offset_alignment), kLeastAlignment)};
}

/// WebGPU does not tell this limit. Direct3D has none, and a Vulkan driver must at least be able to
/// fill its largest workgroup with its widest subgroups.
int64_t most_pinned_subgroups(const DeviceFacts& facts) {
  if (facts.backend != Backend::webgpu) return facts.subgroups.per_workgroup;
  const bool is_unlimited = facts.driver_api == DriverApi::direct3d;
  return facts.limits.invocations / (is_unlimited ? 1 : facts.subgroups.max_size);
}

/// Kernels are written for one subgroup size. It is pinned, or never varies, or else on WebGPU is
/// the least that the driver may choose.
void choose_subgroups(Capabilities& caps, const DeviceFacts& facts, int wanted) {
  const SubgroupFacts& subgroups = facts.subgroups;
  caps.min_subgroup_size = subgroups.min_size;
  caps.max_subgroup_size = subgroups.max_size;
  if (!subgroups.supported) return;
  const int pinned = std::min(
      std::max(static_cast<int>(std::bit_floor(static_cast<unsigned>(wanted))), subgroups.min_size),
      subgroups.max_size);
  if (subgroups.can_pin && subgroups.min_size < subgroups.max_size &&
      !misstates_sizes_to_pin(facts) &&
      (facts.backend != Backend::webgpu ||
       most_pinned_subgroups(facts) * pinned >= kLeastInvocations)) {
    caps.subgroup_size = pinned;
    caps.max_invocations = at_most(most_pinned_subgroups(facts) * pinned, caps.max_invocations);
  } else if (const int size = fixed_subgroup_size(facts); size > 0) {
    caps.subgroup_size = caps.min_subgroup_size = caps.max_subgroup_size = size;
  } else if (facts.backend == Backend::webgpu) {
    caps.subgroup_size = subgroups.min_size;
    caps.max_subgroup_size = 0;
  }
}

/// A matrix is spread over all of a subgroup. Unless its size is pinned, WebGPU also wants
/// workgroups that are multiples of the largest size that the adapter states.
bool subgroups_suit_matrices(const Capabilities& caps, const DeviceFacts& facts) {
  return caps.subgroup_size > 0 && (facts.backend != Backend::webgpu || pins_subgroups(caps) ||
                                    facts.subgroups.max_size == caps.subgroup_size);
}

/// Those whose element types shaders may use, largest first.
std::vector<MatrixMultiply> usable_matrices(const DeviceFacts& facts) {
  const auto lacks = [&](DType type) {
    return (type == f16 && !facts.float16) || (bytes_of(type) == 1 && !facts.int8);
  };
  std::vector<MatrixMultiply> products = facts.matrices;
  std::erase_if(products, [&](const MatrixMultiply& product) {
    return lacks(product.operands) || lacks(product.accumulator);
  });
  std::ranges::stable_sort(products, std::greater(), [](const MatrixMultiply& product) {
    return product.shape.m * product.shape.n * product.shape.k;
  });
  return products;
}

}  // namespace

Target make_target(const DeviceFacts& reported, const CapabilityMask& mask) {
  if (!mask.play.empty()) {
    CapabilityMask rest = mask;
    rest.play.clear();
    return played(named_target(mask.play, rest), reported);
  }
  const DeviceFacts facts = masked(reported, mask);
  const Profile profile = profile_of(facts);
  Capabilities caps = facts.backend == Backend::gles ? fragment_limits(facts)
                                                     : compute_limits(facts, profile.faults);
  if (mask.binding_bytes)
    caps.max_binding_bytes = std::min<int64_t>(caps.max_binding_bytes, *mask.binding_bytes);

  choose_subgroups(caps, facts, mask.subgroup_size.value_or(profile.preferred_subgroup_size));
  if (mask.subgroup_size && !mask.no_subgroups && *mask.subgroup_size != caps.subgroup_size)
    fail(ErrorKind::unsupported, "the device has no subgroups of {}", *mask.subgroup_size);
  if (subgroups_suit_matrices(caps, facts) && !has_slow_matrices(facts))
    caps.matrices = usable_matrices(facts);
  caps.stable_matrix_layout = !caps.matrices.empty() && has_stable_matrix_layout(facts);

  caps.float16 = facts.float16;
  caps.packed_dot = facts.packed_dot && !compiles_with_fxc(facts);  // There it is spelled out.
  caps.float64 = facts.float64;
  caps.exact_f16_packing = has_exact_f16_packing(facts) && !mask.hostile_arithmetic;
  caps.unrolling_spills = unrolling_spills(facts);
  caps.simulates_loops = compiles_with_fxc(facts);
  caps.float_controls = facts.float_controls;
  caps.hostile_arithmetic = mask.hostile_arithmetic;
  return {std::move(caps), profile};
}

}  // namespace tilewright

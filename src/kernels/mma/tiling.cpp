#include "kernels/mma/tiling.h"

#include <algorithm>

#include "core/error.h"
#include "graph/layout.h"

namespace tilewright {
namespace {

constexpr int kMostAccumulators = 256;

}  // namespace

std::string to_string(const ProductTypes& types) {
  if (types.accumulator == widened(types.operands) || types.operands == boolean)
    return text("{}", types.operands);
  return text("{}:{}", types.operands, types.accumulator);
}

int Tiling::invocations(const Capabilities& caps) const {
  const int64_t blocks = int64_t{tile_m / work_m} * (tile_n / work_n) * slices;
  return static_cast<int>(
      std::min<int64_t>(on_matrices() ? blocks * caps.subgroup_size : blocks, INT32_MAX));
}

std::optional<std::string> why_invalid_sizes(const Tiling& t, const Capabilities& caps) {
  if (!caps.workgroups) return "the device has no workgroups";
  if (bytes_of(t.types.accumulator) != 4)
    return text("only the pull form accumulates in {}", t.types.accumulator);
  const auto [least, most] = std::minmax({t.tile_m, t.tile_n, t.work_m, t.work_n, t.slices});
  if (least < 1 || most > kLargestSetting || t.tile_k < 1 || t.tile_k > kLargestSetting * t.slices)
    return text("its sizes must be 1 to {}", kLargestSetting);
  if (t.tile_m % t.work_m != 0 || t.tile_n % t.work_n != 0) return "its work must divide its tile";
  if (t.invocations(caps) <= caps.max_invocations) return std::nullopt;
  return text("it needs {} invocations in a workgroup, and the device has {}", t.invocations(caps),
              caps.max_invocations);
}

std::optional<std::string> why_invalid_blocks(const Tiling& t, const Capabilities& caps) {
  if (!t.on_matrices()) {
    if (t.work_n % 4 != 0 || t.tile_k % 4 != 0 || (t.work_m > 4 && t.work_m % 4 != 0))
      return "its work, and its tile's k, must be multiples of 4, though work may have fewer rows";
    if (t.work_m * t.work_n <= kMostAccumulators) return std::nullopt;
    return text("an invocation holds up to {} accumulators", kMostAccumulators);
  }
  if (caps.matrices.empty()) return "the device has no cooperative matrices";
  if (!t.types.suit_matrices(caps))
    return text("its cooperative matrices do not take {} operands", t.types.operands);
  const auto [m, n, k] = t.types.instruction(caps).shape;
  if (t.work_m % m == 0 && t.work_n % n == 0 && t.tile_k % (k * t.slices) == 0) return std::nullopt;
  return text("its work and its slices must be made of the device's {}×{}×{} matrices", m, n, k);
}

std::optional<std::string> why_too_large(int shared_vectors, const Capabilities& caps) {
  if (16 * shared_vectors <= caps.shared_bytes) return std::nullopt;
  return text("it needs {} of workgroup memory, and the device has {}",
              Bytes{16LL * shared_vectors}, Bytes{caps.shared_bytes});
}

}  // namespace tilewright

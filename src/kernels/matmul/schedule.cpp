#include "kernels/matmul/schedule.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "kernels/ranking.h"

namespace tilewright {
namespace {

using Form = MatmulSchedule::Form;

constexpr int kMostVectorRows = 8;

/// The forms of the text, in the order of ours.
constexpr auto kTextForms = std::to_array(
    {ScheduleText::Form::registers, ScheduleText::Form::matrices, ScheduleText::Form::vector});

std::optional<std::string> why_invalid_vector(const MatmulSchedule& s, const MatmulProblem& p) {
  if (!p.fixed_rows || p.m > kMostVectorRows)
    return text("it takes a fixed number of rows, up to {}", kMostVectorRows);
  if (!std::has_single_bit<unsigned>(s.slices) || !std::has_single_bit<unsigned>(s.tile_n) ||
      s.work_n > 8) {
    return "its slices and its tile's columns must be powers of 2, and its work up to 8 columns";
  }
  if (s.work_n * bytes_of(p.types.result) < 4) return "an invocation's columns must fill a word";
  if (s.tile_k % s.slices != 0 || s.tile_k / s.slices > 32)
    return "each slice must have 1 to 32 of the tile's k";
  if (s.split > 1 && p.has_sibling) return "a product with a sibling cannot be split";
  return std::nullopt;
}

std::optional<std::string> why_not_direct(const MatmulSchedule& s, const MatmulProblem& p,
                                          const Capabilities& caps) {
  if (s.form != Form::matrices || !p.types.suit_matrices(caps) || !p.packable)
    return "only matrices of weights can be direct";
  const int columns = gathered_matrices(p.types, caps) * p.types.instruction(caps).shape.n;
  if (columns == 0 || s.work_n % columns == 0) return std::nullopt;
  return text("its work must be a multiple of {} columns", columns);
}

}  // namespace

MatmulSchedule MatmulSchedule::from(const ScheduleText& t) {
  const auto form = static_cast<Form>(std::ranges::find(kTextForms, t.form) - kTextForms.begin());
  return {form,     t.tile[0], t.tile[1], t.tile[2],     t.work[0], t.work[1],
          t.slices, t.split,   t.stages,  t.interleaved, t.direct};
}

ScheduleText MatmulSchedule::text() const {
  const ScheduleText::Form named = kTextForms.at(static_cast<std::size_t>(form));
  return {named, {tile_m, tile_n, tile_k}, {work_m, work_n}, slices, split, stages, interleaved,
          direct};
}

Tiling MatmulSchedule::tiling(const MatmulProblem& problem) const {
  const MultiplyUnit unit =
      form == Form::matrices ? MultiplyUnit::matrices : MultiplyUnit::registers;
  // In the vector form, each invocation has every row.
  const int rows = form == Form::vector ? tile_m : work_m;
  const bool packed = form == Form::registers && problem.narrow_registers &&
                      tile_k * bytes_of(problem.types.operands) % 16 == 0;
  return {unit, problem.types, tile_m, tile_n, tile_k, rows, work_n, slices, interleaved, packed};
}

bool keeps_operands_narrow(DType operands, const Target& target) {
  return operands == i8 ? target.caps.packed_dot : operands == f16 && !target.profile.widens_tiles;
}

int gathered_matrices(const ProductTypes& types, const Capabilities& caps) {
  if (!caps.matrix_layout) return 0;
  const MatrixShape known = caps.matrix_shape(f16, f32);
  const MatrixShape own = types.instruction(caps).shape;
  const auto is_along_row = [&](int step) { return step < known.n; };
  const int run = known.n >> std::ranges::count_if(caps.matrix_layout->lane_bits, is_along_row);
  if (own.m != known.m || own.n != known.n || run % 4 != 0) return 0;
  // Bytes need runs of twice the length, for a row of lanes to write a whole sector of the cache.
  return types.operands == i8 ? 2 : 1;
}

TileLayout layout_of_a(const MatmulSchedule& s, const MatmulProblem& p) {
  if (s.form != Form::vector) return layout_of_a(s.tiling(p), p.a_along_k);
  TileLayout rows{.dtype = p.types.operands, .depth = s.tile_k / s.slices};
  if (s.stages < 2 || !p.decodes || rows.depth % rows.lanes() != 0) return {};
  const auto steps = static_cast<int64_t>(ceil_ratio(1.0 * p.k, s.tile_k * s.split));
  rows.outer = static_cast<int>(std::min<int64_t>(p.m * steps * s.slices, 1 << 20));
  rows.stride = rows.row_vectors() | 1;
  return rows;
}

TileLayout layout_of_b(const MatmulSchedule& s, const MatmulProblem& p) {
  return s.direct ? TileLayout() : layout_of_b(s.tiling(p), p.b_along_k);
}

int shared_vectors(const MatmulSchedule& s, const MatmulProblem& p, const Capabilities& caps) {
  // The slices are added up through a vector for each invocation, and so is a prologue's row.
  if (s.form == Form::vector)
    return layout_of_a(s, p).vectors() + s.tiling(p).invocations(caps) * (p.has_prologue ? 2 : 1);
  const int pair = layout_of_a(s, p).vectors() + layout_of_b(s, p).vectors();
  return std::max(pair * std::max(s.stages, 1), staging_vectors(s.tiling(p), caps));
}

std::optional<std::string> why_invalid(const MatmulSchedule& s, const MatmulProblem& p,
                                       const Capabilities& caps) {
  const Tiling tiling = s.tiling(p);
  if (auto reason = why_invalid_sizes(tiling, caps)) return reason;
  if (s.split < 1 || s.split > kLargestSetting || s.stages < 0 || s.stages > 2)
    return text("its split must be 1 to {}, and its stages 0 to 2", kLargestSetting);
  if (auto reason = s.direct ? why_not_direct(s, p, caps) : std::nullopt) return reason;
  if (s.form == Form::vector) {
    if (auto reason = why_invalid_vector(s, p)) return reason;
    return why_too_large(shared_vectors(s, p, caps), caps);
  }
  if (s.form == Form::registers && s.slices != 1) return "only matrices and vectors have slices";
  if (auto reason = why_invalid_blocks(tiling, caps)) return reason;
  return why_too_large(shared_vectors(s, p, caps), caps);
}

}  // namespace tilewright

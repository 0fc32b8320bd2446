// Counts the words that an invocation holds in the main loop of a product. The count is within
// about 15 of what Mesa's compilers allocate; they need more where loading an operand decodes it.
#include <algorithm>
#include <cstdint>

#include "kernels/matmul/schedule.h"
#include "kernels/ranking.h"

namespace tilewright {
namespace {

/// For addresses and counters.
constexpr double kOtherRegisters = 16;

/// For the place of a patch in its image, and the tests of the image's borders.
constexpr double kGatherRegisters = 4;

constexpr int kWordsInVector = 4;

/// The part of the next tile that an invocation fetches while the present one is multiplied.
double fetched(const TileLayout& tile, int invocations) {
  return kWordsInVector * ceil_ratio(tile.rows() * tile.row_vectors(), invocations);
}

/// What it has read of one operand's tile, for `work` rows or columns of its block.
double read_for_registers(const TileLayout& tile, int work, const Capabilities& caps) {
  // A vector along k serves four steps, and stays until the last.
  const int waiting = tile.along_k ? kWordsInVector : 0;
  const int read_early = caps.unrolling_spills ? kWordsInVector - 1 : 0;
  return work * (waiting + read_early) + std::max(work - kWordsInVector, 0);
}

/// Compilers load the operands of one product of matrices during the one before.
double read_for_matrices(const Tiling& t, const Capabilities& caps) {
  const int depth = std::min(t.tile_k / t.slices, 2 * t.types.instruction(caps).shape.k);
  return (t.work_m + t.work_n) * depth * bytes_of(t.tile_type()) / 4.0 / caps.subgroup_size;
}

double in_tiled_form(const MatmulSchedule& s, const MatmulProblem& p, const Capabilities& caps) {
  const Tiling t = s.tiling(p);
  const int invocations = t.invocations(caps);
  const TileLayout a = layout_of_a(t, p.a_along_k);
  const TileLayout b = layout_of_b(t, p.b_along_k);
  const double accumulators = 1.0 * s.tile_m * s.tile_n * s.slices / invocations;
  const double read = t.on_matrices() ? read_for_matrices(t, caps)
                                      : read_for_registers(a, s.work_m, caps) +
                                            read_for_registers(b, s.work_n, caps);
  // A multiply-add of whole words may take several instructions, whose results wait.
  const bool multiplies_words = !is_float(t.tile_type()) && t.density() == 1;
  return accumulators * (multiplies_words ? 1.5 : 1) + fetched(a, invocations) +
         fetched(b, invocations) + read + (p.gathers ? kGatherRegisters : 0);
}

double in_vector_form(const MatmulSchedule& s, const MatmulProblem& p, const Capabilities& caps) {
  const int64_t steps = (p.k + s.tile_k - 1) / s.tile_k;
  const int64_t in_flight =
      (loads_all_steps_at_once(s, p, steps) ? steps : 1) * s.tile_k / s.slices / s.terms_at_once(p);
  const int columns = p.products() * s.work_n;
  const int64_t sums = p.m * columns;
  // Quantised weights wait in their words, with a scale and a zero point, for this step and the
  // next.
  const int64_t weights = columns * (p.decodes ? 2 * (in_flight / 8 + 2) : in_flight);
  // At the end, the sums of all the subgroups that share a column are loaded at once.
  const int sharing =
      std::min(s.slices, s.tiling(p).invocations(caps) / std::max(caps.subgroup_size, 1));
  const int64_t partials = caps.subgroup_size > 0 ? sums * sharing : 0;
  return static_cast<double>(std::max(sums + in_flight * p.m + weights, partials));
}

}  // namespace

double registers(const MatmulSchedule& s, const MatmulProblem& p, const Target& target) {
  const auto count = s.form == MatmulSchedule::Form::vector ? in_vector_form : in_tiled_form;
  return kOtherRegisters + count(s, p, target.caps);
}

}  // namespace tilewright

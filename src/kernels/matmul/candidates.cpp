// The schedules that are worth timing on a matrix product.
#include <array>
#include <map>
#include <vector>

#include "graph/fusion/few_rows.h"
#include "kernels/matmul/schedule.h"
#include "kernels/ranking.h"

namespace tilewright {
namespace {

using Form = MatmulSchedule::Form;

/// A workgroup's tile of the result, and the block of it that an invocation or a subgroup has.
struct Blocking {
  int m, n, work_m, work_n;
};

constexpr auto kMatrixBlockings = std::to_array<Blocking>({
    {96, 192, 96, 48},
    {64, 256, 64, 64},
    {64, 192, 64, 48},
    {96, 128, 96, 32},
    {48, 192, 48, 48},
    {64, 96, 64, 48},
    {128, 128, 64, 64},
    {128, 128, 32, 64},
    {64, 128, 64, 32},
    {32, 128, 32, 32},
    {32, 64, 32, 16},
    {32, 32, 32, 32},
    {32, 32, 32, 16},
    {16, 64, 16, 16},
    {16, 32, 16, 32},
    {128, 16, 32, 16},
    {16, 16, 16, 16},
});

/// Large tiles of small blocks, for GPUs whose registers hold no larger block.
constexpr auto kLeanMatrixBlockings =
    std::to_array<Blocking>({{128, 64, 32, 16}, {64, 64, 32, 16}});
constexpr int kFewRegisters = 128;

/// Narrow tiles for packed bytes, whose blocks are at least 32 wide.
constexpr auto kByteBlockings = std::to_array<Blocking>({{32, 64, 32, 32},
                                                         {64, 64, 64, 32},
                                                         {64, 64, 32, 32},
                                                         {128, 64, 64, 32},
                                                         {64, 32, 64, 32},
                                                         {128, 128, 128, 32}});

constexpr auto kRegisterBlockings = std::to_array<Blocking>({
    {256, 128, 8, 16},
    {128, 128, 8, 16},
    {128, 128, 8, 8},
    {64, 128, 8, 8},
    {128, 64, 8, 8},
    {128, 64, 8, 4},
    {64, 64, 8, 4},
    {64, 64, 4, 4},
    {128, 32, 8, 4},
    {64, 32, 4, 4},
    {32, 64, 4, 4},
    {32, 32, 4, 4},
    {32, 32, 2, 4},
    {16, 32, 1, 4},
    {128, 16, 4, 4},
    {128, 4, 1, 4},
});

std::vector<Blocking> blockings_of(Form form, const MatmulProblem& p, const ComputeUnit& unit) {
  if (form == Form::registers) return {kRegisterBlockings.begin(), kRegisterBlockings.end()};
  std::vector<Blocking> all(kMatrixBlockings.begin(), kMatrixBlockings.end());
  if (unit.registers_per_invocation <= kFewRegisters)
    all.insert(all.end(), kLeanMatrixBlockings.begin(), kLeanMatrixBlockings.end());
  if (p.packable && p.types.operands == i8)
    all.insert(all.end(), kByteBlockings.begin(), kByteBlockings.end());
  return all;
}

/// With few results and a huge k, only a deep split can fill a device.
constexpr int kMostSplitOfHugeK = 256;

std::vector<MatmulSchedule> tiled_schedules(Form form, const MatmulProblem& p,
                                            const Target& target) {
  const bool matrices = form == Form::matrices;
  // Bytes make tiles deeper along k, for the same time and memory.
  const int density = MatmulSchedule{.form = form, .tile_k = kLargestSetting}.tiling(p).density();
  const int most_split = p.k >= kHugeK ? kMostSplitOfHugeK : 16;
  std::vector<MatmulSchedule> all;
  for (const Blocking& t : blockings_of(form, p, target.profile.unit)) {
    // Two stages of deeper tiles, or of any in registers, measure slower than one.
    const int deepest_pair = density * (!matrices ? 0 : t.work_m >= 2 * t.work_n ? 32 : 64);
    const int deepest = density * (matrices ? 256 : t.work_m < 4 ? 64 : 32);
    for (int depth = std::max(matrices ? 16 : 8, 4 * density); depth <= deepest; depth *= 2) {
      if (depth >= 2 * p.k && depth > 16 * density) continue;
      for (int slices = 1; slices <= (matrices ? 8 : 1); slices *= 2) {
        for (int split = 1;
             split <= most_split && (split == 1 || int64_t{2} * depth * split <= p.k); split *= 2) {
          for (const int stages : {1, 2}) {
            if (stages == 2 && (depth > deepest_pair || p.k <= int64_t{2} * depth * split))
              continue;
            all.push_back({form, t.m, t.n, depth, t.work_m, t.work_n, slices, split, stages, true,
                           matrices && p.packable});
          }
        }
      }
    }
  }
  return all;
}

/// Each element of A serves several columns, as decoding leaves little time to spare.
std::vector<MatmulSchedule> decoding_vector_schedules(const MatmulProblem& p) {
  std::vector<MatmulSchedule> all;
  for (const int run : {32, 8}) {
    for (const int columns : {4, 8, 2}) {
      const int work = std::max(columns / p.products(), 4 / bytes_of(p.types.result));
      for (const int invocations : {256, 512, 128}) {
        for (int slices = 8; slices <= invocations && (slices == 8 || slices * run <= p.k);
             slices *= 2) {
          for (const int stages : {2, 1}) {
            all.push_back({.form = Form::vector,
                           .tile_n = invocations / slices * work,
                           .tile_k = slices * run,
                           .work_n = work,
                           .slices = slices,
                           .stages = stages});
          }
        }
      }
    }
  }
  return all;
}

std::vector<MatmulSchedule> vector_schedules(const MatmulProblem& p, const Target& target) {
  if (p.decodes) return decoding_vector_schedules(p);
  const int in_load = p.types.operands == f16 && p.m <= 2 ? 8 : 4;
  const int work = p.b_along_k ? std::max(4 / bytes_of(p.types.result), 1) : in_load;
  const int run = !p.b_along_k ? 2 : p.types.operands == i8 ? 16 : 8;
  std::vector<MatmulSchedule> all;
  for (const int invocations : {256, 512, 128}) {
    for (int across = 1; across <= 32; across *= 2) {
      const int slices = invocations / across;
      for (int split = 1; split <= (p.k >= kHugeK ? kMostSplitOfHugeK : 1); split *= 2) {
        all.push_back({.form = Form::vector,
                       .tile_n = across * work,
                       .tile_k = slices * run,
                       .work_n = work,
                       .slices = slices,
                       .split = split});
        if (registers(all.back(), p, target) > target.profile.budget.product) all.back().stages = 0;
      }
    }
  }
  return all;
}

/// FXC's time for each access to workgroup memory grows with the length of the array. This many
/// vectors hold the tiles of 64×64×16.
constexpr int kFewVectors = 576;

std::vector<MatmulSchedule> short_arrays_first(const std::vector<MatmulSchedule>& ranked,
                                               const MatmulProblem& p, const Capabilities& caps) {
  return sorted_by(ranked, [&](const MatmulSchedule& s) {
    return std::max(shared_vectors(s, p, caps), kFewVectors);
  });
}

/// The cost is rough, so a search should see each blocking before many variants of one.
std::vector<MatmulSchedule> diversified(const std::vector<MatmulSchedule>& ranked,
                                        const MatmulProblem& problem, const Target& target) {
  std::map<std::array<int, 4>, int> seen;
  return sorted_by(ranked, [&](const MatmulSchedule& s) {
    return cost(s, problem, target) * (1 + 0.25 * seen[{s.tile_m, s.tile_n, s.work_m, s.work_n}]++);
  });
}

}  // namespace

std::vector<MatmulSchedule> candidates(const MatmulProblem& problem, const Target& target) {
  std::vector<MatmulSchedule> all;
  if (!target.caps.workgroups) return all;

  // Weights that can be packed always are, or a decoder would hold a second copy for its prompt.
  if (problem.m <= kFewRows && !problem.packable) all = vector_schedules(problem, target);
  drop_invalid(all, problem, target.caps);
  const int budget = target.profile.budget.product;
  if (!all.empty())
    return within_budget_first(cheapest_first(all, problem, target), problem, target, budget);

  // The costs of the two forms have different rates, and are not compared.
  for (const Form form : {Form::matrices, Form::registers}) {
    if (form == Form::matrices && !problem.types.suit_matrices(target.caps)) continue;
    std::vector<MatmulSchedule> tiled = tiled_schedules(form, problem, target);
    drop_invalid(tiled, problem, target.caps);
    tiled = diversified(cheapest_first(tiled, problem, target), problem, target);
    all.insert(all.end(), tiled.begin(), tiled.end());
  }
  all = well_occupied_first(all, target, [&](const MatmulSchedule& s) {
    return Footprint{s.tiling(problem).invocations(target.caps),
                     16 * shared_vectors(s, problem, target.caps)};
  });
  if (target.caps.simulates_loops) all = short_arrays_first(all, problem, target.caps);
  all = within_budget_first(all, problem, target, budget);
  offer_other_kind_early(all, &MatmulSchedule::form);
  return all;
}

MatmulSchedule textbook_schedule(const MatmulProblem& problem) {
  const int rows = problem.m <= 8 ? 1 : 4;
  return {.tile_m = 8 * rows,
          .tile_n = 32,
          .tile_k = 32,
          .work_m = rows,
          .work_n = 4,
          .stages = 0,
          .interleaved = false};
}

}  // namespace tilewright

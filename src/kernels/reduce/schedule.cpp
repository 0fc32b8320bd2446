#include "kernels/reduce/schedule.h"

#include <algorithm>
#include <bit>

#include "kernels/ranking.h"

namespace tilewright {
namespace {

using Form = ReduceSchedule::Form;

constexpr int kLeastInvocations = 128;  // In a workgroup.

/// For each invocation. A workgroup shares the registers of one compute unit, and with fewer than
/// this a compiler that unrolls the loop over a row spills.
constexpr int kLeastRegisters = 64;

/// Where rows are neighbours in memory, neighbouring invocations take this many different ones.
constexpr int kInterleavedRows = 8;

/// One invocation loads a row of up to this length as quickly as several could share it.
constexpr double kShortRow = 16;

constexpr double kLoadInLoop = 2;
constexpr double kBarrier = 4;  // For each doubling of a row's invocations beyond one subgroup.

/// With this many rows for each compute unit, other rows hide the latency of a loop's loads, but
/// nothing hides the work of combining subgroups.
constexpr double kBusyRows = 16;
constexpr double kBusyBarrier = 4 * kBarrier;

/// Without subgroups, this many invocations combine their values with one pair of barriers.
constexpr int kCheapestExchange = 16;

constexpr int kSplitInvocations = 256;

/// Rows that are too few to fill the device lose little if they have too many invocations, and much
/// if they have too few. So where their length changes, a workgroup
/// is taken to have at least this many terms.
constexpr double kGenerousLength = 2048;

int interleaved_rows(const RowsProblem& rows) {
  if (rows.contiguous) return 1;
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::min<double>(rows.count, kInterleavedRows))));
}

/// Each invocation takes as many vectors as leave enough invocations to fill the device.
ReduceSchedule split_rows(const RowsProblem& rows, double length, const Target& target) {
  const int interleaved = interleaved_rows(rows);
  const double resident =
      1.0 * target.profile.compute_units * target.profile.unit.resident_invocations;
  const double trips = std::clamp(rows.count * length / rows.lanes / resident, 4.0, 32.0);
  return {.form = Form::rows,
          .row_invocations = std::min<int>(kSplitInvocations,
                                           std::bit_floor<unsigned>(target.caps.max_invocations)) /
                             interleaved,
          .rows_per_group = interleaved,
          .trips = static_cast<int>(std::bit_floor(static_cast<unsigned>(trips)))};
}

void add_shared_rows(std::vector<ReduceSchedule>& all, const RowsProblem& rows, double length,
                     const Target& target) {
  const int interleaved = interleaved_rows(rows);
  // Only a few rows need the largest workgroups to fill the device.
  const int largest = rows.count < 4 * target.profile.compute_units ? 1024 : 256;
  const int fitting = target.profile.unit.registers / kLeastRegisters;
  const int most = std::min({largest, fitting, target.caps.max_invocations}) / interleaved;
  for (int sharing = 1; sharing <= most; sharing *= 2) {
    all.push_back({Form::rows, sharing, std::max(kLeastInvocations / sharing, interleaved)});
    if (sharing * rows.lanes >= length) return;
  }
}

}  // namespace

double cost(const ReduceSchedule& s, const ReduceProblem& p, const Target& target) {
  if (s.form != Form::rows) return p.length <= kShortRow ? p.length / kShortRow : p.length;
  const RowsProblem rows = p.rows.value_or(RowsProblem());
  const bool is_busy = !rows.writes_rows && rows.count >= kBusyRows * target.profile.compute_units;
  const double vectors = ceil_ratio(p.length, rows.lanes * s.row_invocations);
  const double subgroups =
      1.0 * s.row_invocations / std::max(target.caps.subgroup_size, kCheapestExchange);
  return vectors * (vectors > kMostHeldVectors ? kLoadInLoop : 1) +
         (is_busy ? kBusyBarrier : kBarrier) * std::log2(std::max(subgroups, 1.0));
}

std::vector<ReduceSchedule> candidates(const ReduceProblem& given, const Target& target) {
  if (given.rows && given.rows->splits) return {split_rows(*given.rows, given.length, target)};
  ReduceProblem problem = given;
  if (given.rows && given.rows->only_length_changes &&
      given.rows->count <= target.profile.compute_units)
    problem.length = std::max(given.length, kGenerousLength / interleaved_rows(*given.rows));
  std::vector<ReduceSchedule> all;
  if (!problem.must_share) all.push_back({problem.is_long ? Form::parts : Form::pull});
  if (problem.rows) add_shared_rows(all, *problem.rows, problem.length, target);
  return cheapest_first(all, problem, target);
}

}  // namespace tilewright

#include "kernels/reduce/kernel.h"

#include <algorithm>

#include "kernels/pull/pull.h"
#include "kernels/reduce/long_reductions.h"
#include "kernels/reduce/rows.h"
#include "kernels/reduce/windows.h"

namespace tilewright {
namespace {

constexpr int64_t kLongRow = 8192;

/// `typical` guesses a small value for a size that changes. Too short a guess would give a whole
/// row to one invocation, so a length is taken to be at least this.
constexpr int64_t kLeastChangingRow = 128;

/// The length that stands for one that may change between runs. Whether that is long is guarded.
double representative(const Dim& length) {
  if (length.is_constant()) return typical(length);
  if (length > kLongRow) return 16.0 * kLongRow;
  const int64_t least = std::min(kLeastChangingRow, length.expr().node().range.high);
  return std::max(typical(length), static_cast<double>(least));
}

}  // namespace

ReduceProblem reduce_problem(const Task& task) {
  const Group& group = task.group;
  const std::optional<RowsProblem> rows =
      group.main_op ? windows_problem(task) : rows_problem(task);
  const Dim length = product((group.main_op ? group.main_op : group.reductions.front())->window);
  return {
      .length = rows ? representative(length) : typical(length),
      .is_long = !rows && has_long_reductions(task),
      // Alone, each invocation would reduce a whole row again for its few elements of the result.
      .must_share = rows && (rows->writes_rows || representative(length) > kLongRow),
      .rows = rows};
}

Passes passes_of(const Task& task, const ReduceProblem& problem, const ReduceSchedule& schedule) {
  if (schedule.form == ReduceSchedule::Form::pull) return {pull(task, lanes_for_loops(task))};
  if (schedule.form == ReduceSchedule::Form::parts) return pull_in_parts(task);
  const RowsProblem rows = problem.rows.value_or(RowsProblem());
  return task.group.main_op ? share_windows(task, rows, schedule)
                            : Passes{rows_kernel(task, rows, schedule)};
}

}  // namespace tilewright

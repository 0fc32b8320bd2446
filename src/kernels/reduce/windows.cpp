#include "kernels/reduce/windows.h"

#include <algorithm>

#include <cmath>
#include <utility>
#include "core/error.h"
#include "kernels/pull/pull.h"
#include "kernels/reduce/partition.h"
#include "kernels/reduce/window_order.h"

namespace tilewright {
namespace {

/// A window up to this long, such as that of a depthwise convolution, is not worth sharing.
constexpr int64_t kShortWindow = 64;

/// Invocations that share a run of this many bytes read whole cache lines.
constexpr double kLeastSharedRun = 128;

/// This many windows fill any device, if neighbouring invocations take neighbouring ones.
constexpr int64_t kManyStridedRows = 16 * kManyRows;

/// A longer loop would gather rounding errors, however many windows there are.
constexpr int64_t kLongestUnsplit = 1 << 17;

/// What one pass reduces for each result: the reduce's own terms, or the parts that a pass left.
struct Terms {
  Dim length;
  std::function<Expr(Operands& operands, const Expr& result, const Expr& index)> at;
};

/// `run` terms in a row, of `bytes` each, are neighbours in memory.
RowsProblem problem_for(const Task& task, const Dim& length, const Dim& run, int bytes) {
  const Dim count = task.group.root.size();
  RowsProblem problem{.lanes = alignment(run, bytes < 4 ? 8 : 4),
                      .contiguous = count.is(1) || typical(run) * bytes >= kLeastSharedRun,
                      .width = run.is(1) ? alignment(count, 4) : 1,
                      .only_length_changes = count.is_constant() && !length.is_constant()};
  problem.splits =
      length > longest_row(problem.contiguous) &&
      (length > kLongestUnsplit || count < (problem.contiguous ? kManyRows : kManyStridedRows));
  if (!problem.splits)
    problem.width = std::max(problem.width, elements_per_word(task.storage().dtype));
  problem.count = std::ceil(typical(count) / problem.width);
  return problem;
}

class WindowsKernel {
 public:
  WindowsKernel(const Task& task, const Terms& terms, const RowsProblem& problem,
                const ReduceSchedule& schedule)
      : reduce_(task.group.main_op),
        terms_(terms),
        problem_(problem),
        s_(schedule),
        teams_(ceil_div(reduce_.size(), problem.width)),
        runs_(terms.length / problem.lanes),
        trips_(problem.splits ? Dim(s_.trips) : ceil_div(runs_, s_.row_invocations)),
        grid_{problem.splits ? ceil_div(runs_, trips_ * s_.row_invocations) : Dim(1),
              ceil_div(teams_, s_.rows_per_group)},
        parts_(problem.splits ? scratch_for(task) : Value()),
        k_(Kernel::of_groups("windows", task.caps, product(grid_),
                             s_.row_invocations * s_.rows_per_group)),
        operands_(k_, task, parts_),
        partition_(k_, s_.row_invocations, problem.contiguous ? 1 : s_.rows_per_group) {}

  /// What it writes if it splits the windows: [part, result].
  const Value& parts() const { return parts_; }

  Pass run() {
    const Exprs at = unflatten(k_.group_id(), exprs(grid_));
    const Expr part = k_.let("part", at[0], grid_[0].expr());
    // Invocations past the end repeat the last window, as they must reach the barriers.
    const Expr number = at[1] * s_.rows_per_group + partition_.number();
    first_ = k_.let("row", min(number, teams_.expr() - 1), teams_.expr()) * problem_.width;

    Exprs totals = partition_.reduce(reduce_->reduction, own_totals(part));
    k_.when((number < teams_.expr()) & (partition_.rank() == 0), [&] {
      if (parts_) return operands_.store(part * parts_.dim(1).expr() + first_, totals);
      for (int i = 0; i < problem_.width; ++i)
        totals[i] = operands_.result(result(i), {{reduce_.hash(), totals[i]}});
      operands_.store(first_, totals);
    });
    return operands_.finish(text("windows {}×{}: invocations={} lanes={} parts={}", reduce_.size(),
                                 terms_.length, s_.row_invocations, problem_.lanes, grid_[0]));
  }

 private:
  Value scratch_for(const Task& task) const {
    return task.scratch(text("parts of {}", terms_.length.expr()),
                        {widened(reduce_.dtype()), {grid_[0], teams_ * problem_.width}});
  }

  /// Results past the end repeat the last, into the buffer's padding.
  Expr result(int i) const {
    const Dim count = reduce_.size();
    return divides(problem_.width, count) ? first_ + i : min(first_ + i, count.expr() - 1);
  }

  /// This invocation's share of one `part` of each of its windows.
  Exprs own_totals(const Expr& part) {
    const Reduction how = reduce_->reduction;
    const DType dtype = accumulator_type(reduce_.dtype());
    const Expr identity = empty_total(reduce_);
    std::vector<Var> totals;
    for (int i = 0; i < problem_.width; ++i) totals.push_back(k_.var("total", identity));
    k_.loop("trip", trips_.expr(), [&](const Expr& trip) {
      const Expr run = (part * trips_.expr() + trip) * s_.row_invocations + partition_.rank();
      const Expr first = k_.let("run", min(run, runs_.expr() - 1), runs_.expr()) * problem_.lanes;
      for (int i = 0; i < problem_.width; ++i) {
        Expr sum = cast(dtype, terms_.at(operands_, result(i), first));
        for (int lane = 1; lane < problem_.lanes; ++lane)
          sum = combine(how, sum, cast(dtype, terms_.at(operands_, result(i), first + lane)));
        totals[i].set(combine(how, totals[i], select(run < runs_.expr(), sum, identity)));
      }
    });
    return {totals.begin(), totals.end()};
  }

  const Value& reduce_;
  const Terms& terms_;
  const RowsProblem& problem_;
  const ReduceSchedule& s_;
  Dim teams_;  // The invocations of a team share `width` neighbouring windows.
  Dim runs_, trips_;
  Shape grid_;  // Parts of each window, and workgroups for each part.
  Value parts_;
  Kernel k_;
  Operands operands_;
  Partition partition_;
  Expr first_;  // The team's first result.
};

Passes reduce_terms(const Task& task, const Terms& terms, const RowsProblem& problem,
                    const ReduceSchedule& schedule) {
  WindowsKernel kernel(task, terms, problem, schedule);
  Passes passes{kernel.run()};
  const Value& parts = kernel.parts();
  if (!parts) return passes;
  const Terms left{parts.dim(0), [&](Operands& operands, const Expr& result, const Expr& part) {
                     return operands.load_scratch(parts, part * parts.dim(1).expr() + result);
                   }};
  const RowsProblem next = problem_for(task, left.length, 1, bytes_of(parts.dtype()));
  const ReduceSchedule best =
      candidates({.length = typical(left.length), .must_share = true, .rows = next}, task.target)
          .front();
  for (Pass& pass : reduce_terms(task, left, next, best)) passes.push_back(std::move(pass));
  return passes;
}

}  // namespace

std::optional<RowsProblem> windows_problem(const Task& task) {
  const Value& reduce = task.group.main_op;
  const Dim length = product(reduce->window);
  if (!task.caps.workgroups || (length.is_constant() && length <= kShortWindow))
    return std::nullopt;
  const WindowOrder order(task);
  const RowsProblem problem = problem_for(task, length, order.run(), order.element_bytes());
  const bool fills_device =
      !problem.contiguous && length <= longest_row(false) && reduce.size() >= 4 * kManyStridedRows;
  return fills_device ? std::nullopt : std::optional(problem);
}

Passes share_windows(const Task& task, const RowsProblem& problem, const ReduceSchedule& schedule) {
  const Value& reduce = task.group.main_op;
  const WindowOrder order(task);
  const auto term = [&](Operands& operands, const Expr& result, const Expr& index) {
    const Position at = position_at(result, reduce.shape(), task.group.main_op_order);
    return reduction_term(operands, reduce, at, order.step(index), {});
  };
  return reduce_terms(task, {product(reduce->window), term}, problem, schedule);
}

}  // namespace tilewright

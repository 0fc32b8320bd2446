
#include "kernels/reduce/rows.h"

#include <algorithm>

#include "core/error.h"
#include "graph/fusion/materialization.h"
#include "kernels/reduce/partition.h"

namespace tilewright {
namespace {

// A compiler that unrolls more trips than this starts all their loads at once, and spills on a GPU
// with this few registers.
constexpr int kManyTrips = 16;
constexpr int kFewRegisters = 192;

class RowsKernel {
 public:
  RowsKernel(const Task& task, const RowsProblem& problem, const ReduceSchedule& schedule)
      : task_(task),
        problem_(problem),
        s_(schedule),
        rows_(task.group.rows.value_or(Rows())),
        order_(rows_innermost(rows_, task.storage().order)),
        count_(product(rows_.reduced_shape())),
        k_(Kernel::of_groups("rows", task.caps, ceil_div(count_, s_.rows_per_group),
                             s_.row_invocations * s_.rows_per_group)),
        operands_(k_, task),
        partition_(k_, s_.row_invocations, problem.contiguous ? 1 : s_.rows_per_group) {}

  Pass run() {
    // Invocations past the end repeat the last row, as they must reach the barriers.
    const Expr number = k_.group_id() * s_.rows_per_group + partition_.number();
    row_ = k_.let("row", min(number, count_.expr() - 1), count_.expr());
    for (const Value& value : task_.group.reductions) computed_[value.hash()] = reduce_row(value);

    const Expr real = number < count_.expr();
    if (problem_.writes_rows) {
      for_each_run([&](const Expr& address, const Expr& inside) {
        Exprs elements;
        for (int lane = 0; lane < problem_.lanes; ++lane)
          elements.push_back(operands_.result(address + lane, computed_));
        k_.when(real & inside, [&] { operands_.store(address, elements); });
      });
    } else {
      k_.when(real & (partition_.rank() == 0),
              [&] { operands_.store(row_, {operands_.result(row_, computed_)}); });
    }
    return operands_.finish(text("rows {}×{}: invocations={} lanes={}", count_, rows_.length(),
                                 s_.row_invocations, problem_.lanes));
  }

 private:
  /// Calls `visit` with the address of each of this invocation's runs. One that is not `inside`
  /// the row repeats its last.
  void for_each_run(const std::function<void(const Expr& address, const Expr& inside)>& visit) {
    const Dim runs = rows_.length() / problem_.lanes;
    const auto visit_run = [&](const Expr& trip) {
      const Expr run = trip * s_.row_invocations + partition_.rank();
      visit(row_ * rows_.length().expr() + min(run, runs.expr() - 1) * problem_.lanes,
            run < runs.expr());
    };
    const Dim trips = ceil_div(runs, s_.row_invocations);
    const bool would_spill = trips.is_constant() && trips > kManyTrips &&
                             task_.target.profile.unit.registers_per_invocation <= kFewRegisters;
    if (!trips.is_constant() || trips > kMostHeldVectors)
      return k_.loop("trip", trips.expr(), visit_run, would_spill ? Unroll::never : Unroll::driver);
    for (int64_t trip = 0; trip < trips.fixed(); ++trip) visit_run(trip);
  }

  Expr reduce_row(const Value& value) {
    const DType dtype = accumulator_type(value.dtype());
    const Expr identity = empty_total(value);
    const Var total = k_.var("total", identity);
    for_each_run([&](const Expr& address, const Expr& inside) {
      Expr run = cast(dtype, term(value, address));
      for (int lane = 1; lane < problem_.lanes; ++lane)
        run = combine(value->reduction, run, cast(dtype, term(value, address + lane)));
      total.set(combine(value->reduction, total, select(inside, run, identity)));
    });
    return partition_.reduce(value->reduction, {total}).front();
  }

  Expr term(const Value& value, const Expr& address) {
    return operands_.term(value, position_at(address, rows_.shape, order_), computed_);
  }

  const Task& task_;
  const RowsProblem& problem_;
  const ReduceSchedule& s_;
  Rows rows_;
  Order order_;
  Dim count_;
  Kernel k_;
  Operands operands_;
  Partition partition_;
  Expr row_;
  Computed computed_;
};

}  // namespace

std::optional<RowsProblem> rows_problem(const Task& task) {
  if (!task.group.rows || !task.caps.workgroups) return std::nullopt;
  const Rows& rows = *task.group.rows;
  const int in_word = elements_per_word(task.storage().dtype);
  const bool writes_rows = same_shape(task.group.root.shape(), rows.shape);
  // One invocation must write a whole word, so rows cannot each give a part of one.
  if (!writes_rows && in_word > 1) return std::nullopt;

  const double count = typical(rows.reduced_shape());
  const int along = innermost_axis(rows.shape, rows_innermost(rows, task.storage().order));
  const Value& source = task.group.reductions[0]->inputs[0];
  const bool contiguous = count == 1 || is_contiguous_along(task, source, along);
  const bool has_halves = writes_rows ? in_word == 2 : is_stored_as_f16(task, source);
  const int lanes = contiguous ? alignment(rows.length(), has_halves ? 8 : 4) : 1;
  return RowsProblem{.count = count,
                     .lanes = std::max(lanes, in_word),
                     .contiguous = contiguous,
                     .writes_rows = writes_rows,
                     .only_length_changes = product(rows.reduced_shape()).is_constant() &&
                                            !rows.length().is_constant()};
}

Pass rows_kernel(const Task& task, const RowsProblem& problem, const ReduceSchedule& schedule) {
  return RowsKernel(task, problem, schedule).run();
}

}  // namespace tilewright

#include "kernels/recurrence/step.h"

#include <algorithm>

#include "core/error.h"
#include "graph/ops/shapes.h"
#include "kernels/distribute.h"
#include "kernels/ranking.h"
#include "kernels/recurrence/cell.h"

namespace tilewright {
namespace {

/// The columns of the state that a workgroup takes. Their weights fill a memory transaction.
constexpr int kColumns = 8;

/// The rows that it takes. They are neighbours along the last axis, which share their weights.
constexpr int kMostRows = 4;

constexpr int kWidestVector = 4;
constexpr int kTermsAtOnce = 8;
constexpr int kMostInvocations = 512;
constexpr int kInvocationsUnit = 32;

class StepKernel {
 public:
  explicit StepKernel(const Task& task)
      : node_(task.group.main_op),
        recurrence_(node_),
        product_(recurrence_.products().front()),
        width_(length_of(node_)),
        lanes_(alignment(width_, kWidestVector)),
        rows_(static_cast<int>(
            std::min<int64_t>(batch().expr().integer().value_or(kMostRows), kMostRows))),
        sums_in_row_(length_of(product_) / width_ * kColumns),
        slices_(count_slices(task.caps)),
        grid_(joined(part(node_.shape(), 1, node_.rank() - 2),
                     {ceil_div(batch(), rows_), ceil_div(Dim(width_), kColumns)})),
        k_(Kernel::of_groups("step", task.caps, product(grid_),
                             std::min(round_up(slices_ * sums_in_row_ / lanes_, kInvocationsUnit),
                                      task.caps.max_invocations))),
        operands_(k_, task),
        tile_(unflatten(k_.group_id(), exprs(grid_))),
        partials_(k_.shared("partials", slices_ * sums(), 1)) {}

  Pass run() {
    ensure(node_.hash() == operands_.buffers().front().value.hash(), "a step is a loop's result");
    const Position counter = replaced(Position(node_.rank(), 0), 0, node_.dim(0).expr() - 1);
    const Expr step = k_.let("step", cast(kIndex, operands_.element(node_->inputs[0], counter)),
                             recurrence_.steps().expr());
    distribute(k_, slices_ * sums_in_row_ / lanes_, [&](const Expr& number) { sum_slice(number); });
    k_.barrier();
    distribute(k_, sums(), [&](const Expr& sum) { add_slices(sum); });
    k_.barrier();
    distribute(k_, rows_ * kColumns,
               [&](const Expr& number) { advance(step, number / kColumns, number % kColumns); });
    k_.when((k_.group_id() == 0) & (k_.local_id() == 0),
            [&] { store(counter, cast(f32, step + 1)); });
    return operands_.finish(text("recurrence step of {}×{}: rows={} slices={}",
                                 product(recurrence_.rows()), width_, rows_, slices_));
  }

 private:
  const Dim& batch() const { return node_.dim(-2); }
  int sums() const { return rows_ * sums_in_row_; }

  int count_slices(const Capabilities& caps) const {
    const int invocations = std::min(kMostInvocations, caps.max_invocations);
    return std::max(std::min({invocations * lanes_ / sums_in_row_, caps.shared_bytes / (4 * sums()),
                              (width_ + kTermsAtOnce - 1) / kTermsAtOnce}),
                    1);
  }

  Expr row_of(const Expr& own) const { return tile_.end()[-2] * rows_ + own; }
  Expr column_of(const Expr& own) const { return tile_.back() * kColumns + own; }

  /// A position in a matrix of this workgroup's direction.
  Position at(const Expr& row, const Expr& column) const {
    return joined(part(tile_, 0, static_cast<int>(tile_.size()) - 2), {row, column});
  }

  /// The place of a part of the state along the node's first axis.
  Expr place_of(int part) const { return node_.dim(0).expr() - 1 - recurrence_.parts() + part; }

  Expr state(int part, const Position& position) {
    return operands_.element(node_->inputs[0], joined({place_of(part)}, position));
  }

  /// Sums one vector of one gate over a slice of k. Rows and columns past the end repeat the last.
  void sum_slice(const Expr& number) {
    const Expr slice = number / (sums_in_row_ / lanes_);
    const Expr first = number % (sums_in_row_ / lanes_) * lanes_;
    const Expr column = first / kColumns * width_ +
                        min(column_of(first % kColumns) / lanes_, width_ / lanes_ - 1) * lanes_;
    const Value& weights = recurrence_.input_for(product_->inputs[1]);
    const int part = recurrence_.part_of(product_->inputs[0]);
    std::vector<Var> totals;
    for (int i = 0; i < rows_ * lanes_; ++i) totals.push_back(k_.var("sum", 0.0F));
    k_.loop("trip", ceil_div(Expr(width_), slices_ * kTermsAtOnce), [&](const Expr& trip) {
      for (int term = 0; term < kTermsAtOnce; ++term) {
        const Expr index = (trip * slices_ + slice) * kTermsAtOnce + term;
        for (int i = 0; i < rows_ * lanes_; ++i) {
          const Expr row = min(row_of(i / lanes_), batch().expr() - 1);
          const Expr inside = min(index, width_ - 1);
          const Expr sum =
              totals[i] + state(part, at(row, inside)) *
                              operands_.element(weights, at(inside, column + i % lanes_));
          totals[i].set(select(index < width_, sum, totals[i]));
        }
      }
    });
    for (int i = 0; i < rows_ * lanes_; ++i)
      write(slice * sums() + i / lanes_ * sums_in_row_ + first + i % lanes_, totals[i]);
  }

  /// Leaves the total in the place of the first slice.
  void add_slices(const Expr& sum) {
    const Var total = k_.var("total", 0.0F);
    k_.loop("slice", slices_,
            [&](const Expr& slice) { total.set(total + read(slice * sums() + sum)); });
    write(sum, total);
  }

  void advance(const Expr& step, const Expr& own_row, const Expr& own_column) {
    k_.when((row_of(own_row) < batch().expr()) & (column_of(own_column) < width_), [&] {
      const Expr row = k_.let("row", row_of(own_row), batch().expr());
      const Position here = at(row, k_.let("column", column_of(own_column), width_));
      const auto old = [&](int part, const Expr& column) { return state(part, at(row, column)); };
      const auto gate = [&](const Value&, const Expr& column) {
        return read(own_row * sums_in_row_ + column / width_ * kColumns + own_column);
      };
      Cell cell(recurrence_, operands_, {step, old, gate});
      Exprs next;
      for (const Value& part : node_->loop->next)
        next.push_back(k_.let("next", cell.element(part, here)));
      for (int part = 0; part < recurrence_.parts(); ++part)
        store(joined({place_of(part)}, here), next[part]);
      if (!recurrence_.emits()) return;
      store(joined({step}, here), next[0]);
      k_.when(step > 0, [&] { store(joined({step - 1}, here), state(0, here)); });
    });
  }

  Expr read(const Expr& index) { return bitcast(f32, k_.load(partials_, index).front()); }
  void write(const Expr& index, const Expr& value) { k_.store(partials_, index, {to_word(value)}); }
  void store(const Position& position, const Expr& value) {
    operands_.store(flatten(position, exprs(node_.shape())), {value});
  }

  const Value& node_;
  Recurrence recurrence_;
  Value product_;
  int width_, lanes_, rows_;
  int sums_in_row_;  // The workgroup's columns of each gate.
  int slices_;
  Shape grid_;
  Kernel k_;
  Operands operands_;
  Position tile_;
  Shared partials_;
};

}  // namespace

Pass recurrence_step_pass(const Task& task) { return StepKernel(task).run(); }

}  // namespace tilewright

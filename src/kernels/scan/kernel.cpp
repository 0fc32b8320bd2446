#include "kernels/scan/kernel.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "graph/ops/shapes.h"
#include "kernels/reduce/partition.h"

namespace tilewright {
namespace {

constexpr int kMostInvocations = 256;

/// Where neighbouring lines are neighbours in memory, a workgroup takes this many.
constexpr int kInterleavedLines = 16;

/// A length that changes between runs is guarded on this, so that short lines share a workgroup.
constexpr int kShortLine = 64;

// The elements that an invocation takes in each trip. Contiguous ones make one vector.
constexpr int kContiguousRun = 4;
constexpr int kStridedRun = 8;

/// A line is one column of a row, or of a block of it.
class ScanKernel {
 public:
  explicit ScanKernel(const Task& task)
      : node_(task.group.main_op),
        dtype_(accumulator_type(node_.dtype())),
        contiguous_(node_.dim(2).is(1)),
        run_(contiguous_ ? kContiguousRun : kStridedRun),
        width_(contiguous_ ? alignment(node_.dim(1), run_) : 1),
        length_(is_cut() ? node_->window[0] : node_.dim(1)),
        lines_{node_.dim(0), is_cut() ? ceil_div(node_.dim(1), length_) : 1, node_.dim(2)},
        invocations_(
            std::bit_floor<unsigned>(std::min(kMostInvocations, task.caps.max_invocations))),
        sharing_(invocations_in_line()),
        k_(Kernel::of_groups("scan", task.caps, ceil_div(product(lines_), lines_in_group()),
                             invocations_)),
        operands_(k_, task),
        partition_(k_, sharing_, contiguous_ ? 1 : lines_in_group()) {}

  Pass run() {
    // Invocations past the end repeat the last line, as they must reach the barriers.
    const Expr number = k_.group_id() * lines_in_group() + partition_.number();
    const Expr count = product(lines_).expr();
    const Position line = unflatten(k_.let("line", min(number, count - 1), count), exprs(lines_));
    const Var carry = k_.var("carry", total_before(line));
    k_.loop("trip", ceil_div(length_, sharing_ * run_).expr(), [&](const Expr& trip) {
      const Expr first = line[1] * length_.expr() + (trip * sharing_ + partition_.rank()) * run_;
      Exprs totals = running_totals(replaced(line, 1, first));
      const auto [before, all] = partition_.scan(node_->reduction, totals.back());
      const Expr start = k_.let("start", combine(node_->reduction, carry, before));
      for (Expr& total : totals) total = combine(node_->reduction, start, total);
      k_.when(number < count, [&] { store(replaced(line, 1, first), totals); });
      carry.set(combine(node_->reduction, carry, all));
    });
    return operands_.finish(text("scan {}×{}×{}: invocations={} blocks={}", node_.dim(0),
                                 node_.dim(1), node_.dim(2), sharing_, lines_[1]));
  }

 private:
  bool is_cut() const { return !node_->window.empty(); }
  int lines_in_group() const { return invocations_ / sharing_; }

  int invocations_in_line() const {
    if (!contiguous_) return invocations_ / kInterleavedLines;
    if (!length_.is_constant())
      return length_ <= kShortLine ? std::min(kShortLine / run_, invocations_) : invocations_;
    const auto runs = static_cast<unsigned>(ceil_div(length_, run_).fixed());
    return std::min(static_cast<int>(std::bit_ceil(runs)), invocations_);
  }

  /// The total of the blocks before this line's.
  Expr total_before(const Position& line) {
    Expr identity = empty_total(node_);
    if (!is_cut()) return identity;
    const Expr total = operands_.element(node_->inputs[1], replaced(line, 1, max(line[1] - 1, 0)));
    return select(line[1] > 0, cast(dtype_, total), identity);
  }

  /// Of this invocation's run. Elements past the end repeat the last vector, and change nothing
  /// that is stored.
  Exprs running_totals(const Position& first) {
    const Expr vectors = (node_.dim(1) / width_).expr();
    Exprs totals;
    for (int i = 0; i < run_; ++i) {
      const Expr step = min((first[1] + i) / width_, vectors - 1) * width_ + i % width_;
      const Expr x =
          cast(dtype_, fence(operands_.element(node_->inputs[0], replaced(first, 1, step))));
      totals.push_back(k_.let("running", i == 0 ? x : combine(node_->reduction, totals.back(), x)));
    }
    return totals;
  }

  void store(const Position& first, const Exprs& totals) {
    const Expr vectors = (node_.dim(1) / width_).expr();
    for (int i = 0; i < run_; i += width_) {
      const Expr vector = (first[1] + i) / width_;
      k_.when(vector < vectors, [&] {
        const Position at = replaced(first, 1, assume_below(vector, vectors) * width_);
        operands_.store_results(flatten(at, exprs(node_.shape())), part(totals, i, i + width_));
      });
    }
  }

  const Value& node_;
  DType dtype_;
  bool contiguous_;
  int run_, width_;
  Dim length_;
  Shape lines_;  // Rows, blocks and columns.
  int invocations_, sharing_;
  Kernel k_;
  Operands operands_;
  Partition partition_;
};

}  // namespace

Pass scan_pass(const Task& task) { return ScanKernel(task).run(); }

}  // namespace tilewright

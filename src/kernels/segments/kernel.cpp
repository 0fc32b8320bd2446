#include "kernels/segments/kernel.h"

#include <functional>

#include "core/error.h"
#include "graph/ops/shapes.h"

namespace tilewright {
namespace {

constexpr int kWidestVector = 16;  // In bytes.

/// An invocation has this many vectors in flight.
constexpr int kTermsAtOnce = 8;

/// A walk of up to this many elements takes less time than a pass over blocks.
constexpr int64_t kLongestWalk = 256;

/// The least power of 2, from 64, that leaves at most 32 times as many blocks as one has elements.
/// Every walk may take the elements of two blocks, but only a rare one the totals of them all.
int64_t block_length(const Dim& length) {
  int64_t block = 64;
  while (length > 32 * block * block) block *= 2;
  return block;
}

/// An invocation for each vector of a result of [rows, count, columns].
class Walker {
 public:
  Walker(const Task& task, const std::string& name, const Value& scratch)
      : node_(task.group.main_op),
        shape_(scratch ? scratch.shape() : node_.shape()),
        dtype_(accumulator_type(node_.dtype())),
        lanes_(alignment(shape_[2], kWidestVector / bytes_of(widened(dtype_)))),
        k_(Kernel::of_items(name, task.caps, shape_[0] * shape_[1] * (shape_[2] / lanes_))),
        operands_(k_, task, scratch),
        at_(unflatten(k_.item(), exprs(replaced(shape_, 2, shape_[2] / lanes_)))) {
    at_[2] = at_[2] * lanes_;
    for (int lane = 0; lane < lanes_; ++lane)
      totals_.push_back(k_.var("total", empty_total(node_)));
  }

  /// A block that is in several segments is left out, as nothing reads its total.
  Pass reduce_blocks(int64_t block) {
    const Expr first = at_[1] * block;
    const auto key = [&](const Expr& i) {
      return operands_.element(node_->inputs[1], {at_[0], i});
    };
    k_.when(key(first) == key(first + block - 1), [&] {
      walk(block, [&](const Expr& i) { return elements(first + i); });
      operands_.store(flatten(at_, exprs(shape_)), {totals_.begin(), totals_.end()});
    });
    return finish();
  }

  /// `blocks` has the totals of blocks of that length, if there are any.
  Pass reduce_segments(const Value& blocks, int64_t block) {
    const Expr length = node_->inputs[0].dim(1).expr();
    const auto start = [&](const Expr& segment) {
      const Expr place = operands_.element(node_->inputs[2], {at_[0], segment});
      return k_.let("start", cast(kIndex, place), length + 1);
    };
    const Expr first = start(at_[1]);
    const Expr end = start(at_[1] + 1);
    const Expr first_block = ceil_div(first, block);
    const Expr whole = blocks ? k_.let("whole", max(end / block - first_block, 0), length) : 0;
    walk(end - first - whole * block, [&](const Expr& i) {
      const Expr skipped = blocks ? select(first + i < first_block * block, 0, whole * block) : 0;
      return elements(k_.let("place", first + i + skipped, length));
    });
    walk(whole, [&](const Expr& i) {
      const Expr address = flatten(replaced(at_, 1, first_block + i), exprs(blocks.shape()));
      return each_lane([&](int lane) { return operands_.load_scratch(blocks, address + lane); });
    });
    operands_.store_results(flatten(at_, exprs(shape_)), {totals_.begin(), totals_.end()});
    return finish();
  }

 private:
  Exprs each_lane(const std::function<Expr(int lane)>& term) const {
    Exprs terms(lanes_);
    for (int lane = 0; lane < lanes_; ++lane) terms[lane] = cast(dtype_, term(lane));
    return terms;
  }

  Exprs elements(const Expr& place) {
    return each_lane([&](int lane) {
      return fence(operands_.element(node_->inputs[0], {at_[0], place, at_[2] + lane}));
    });
  }

  /// Takes `count` vectors into the totals. Those past the end repeat the last, so that no load
  /// waits for a branch.
  void walk(const Expr& count, const std::function<Exprs(const Expr& i)>& vector) {
    const Expr terms = k_.let("terms", count, INT32_MAX - kTermsAtOnce);
    k_.loop(
        "trip", ceil_div(terms, kTermsAtOnce),
        [&](const Expr& trip) {
          Exprs totals(totals_.begin(), totals_.end());
          for (int term = 0; term < kTermsAtOnce; ++term) {
            const Expr i = trip * kTermsAtOnce + term;
            const Exprs x = vector(min(i, terms - 1));
            for (int lane = 0; lane < lanes_; ++lane)
              totals[lane] = combine(node_->reduction, totals[lane],
                                     select(i < terms, x[lane], empty_total(node_)));
          }
          for (int lane = 0; lane < lanes_; ++lane) totals_[lane].set(totals[lane]);
        },
        Unroll::never);
  }

  Pass finish() {
    return operands_.finish(text("{} {}×{}×{}: of {}", k_.syntax().name, shape_[0], shape_[1],
                                 shape_[2], node_->inputs[0].dim(1)));
  }

  const Value& node_;
  Shape shape_;
  DType dtype_;
  int lanes_;
  Kernel k_;
  Operands operands_;
  Position at_;
  std::vector<Var> totals_;
};

}  // namespace

Passes segments_passes(const Task& task) {
  const Value& x = task.group.main_op->inputs[0];
  if (x.dim(1) <= kLongestWalk) return {Walker(task, "segments", {}).reduce_segments({}, 1)};
  const int64_t block = block_length(x.dim(1));
  const Value blocks =
      task.scratch("blocks", {widened(x.dtype()), replaced(x.shape(), 1, x.dim(1) / block)});
  return {Walker(task, "blocks", blocks).reduce_blocks(block),
          Walker(task, "segments", {}).reduce_segments(blocks, block)};
}

}  // namespace tilewright

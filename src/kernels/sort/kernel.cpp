#include "kernels/sort/kernel.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "kernels/sort/bitonic.h"

namespace tilewright {
namespace {

constexpr int kMostInvocations = 256;

/// This many keys leave most of a device idle. Shorter runs then spread them over more of it.
constexpr int kFewKeys = 1 << 15;
constexpr int kShortRun = 1024;

/// A row whose length changes is padded to this, or else to the longest run.
constexpr int kShortRow = 256;

/// The power of 2 to which `size`, which is at most `most`, is padded.
int padded_size(const Dim& size, int most) {
  if (size.is_constant()) return static_cast<int>(std::bit_ceil<uint64_t>(size.fixed()));
  return size <= kShortRow ? std::min(kShortRow, most) : most;
}

/// How many runs one pass may merge. Each entry searches all the others, so a wide merge pays only
/// while that takes less time than another dispatch.
int most_ways(const Dim& entries) {
  return entries <= kFewKeys ? 32 : entries <= 8 * kFewKeys ? 8 : 4;
}

/// The fewest ways that merge `runs` in as few passes as `most` would.
int64_t balanced_ways(const Dim& runs, int most) {
  if (!runs.is_constant()) return most;
  const auto passes = [&](int64_t ways) {
    int count = 0;
    for (int64_t merged = 1; runs > merged; merged *= ways) ++count;
    return count;
  };
  int64_t ways = 2;
  while (passes(ways) > passes(most)) ++ways;
  return ways;
}

/// An entry's place in the merged run is the number of entries before it in each run. Each of the
/// other runs has an invocation that finds that by a binary search.
class MergeKernel {
 public:
  MergeKernel(const Task& task, const Runs& from, const Runs& to)
      : from_(from),
        to_(to),
        rows_(task.group.main_op.dim(0)),
        ways_(static_cast<int>(to.span / from.span)),
        width_(std::bit_floor<unsigned>(std::min(kMostInvocations, task.caps.max_invocations) /
                                        (ways_ - 1))),
        tiles_(ceil_div(from.entries, width_)),
        k_(Kernel::of_groups("merge", task.caps, rows_ * tiles_, width_ * (ways_ - 1))),
        operands_(k_, task, to.buffer),
        row_(rows_.is(1) ? 0 : k_.group_id() / tiles_.expr()) {}

  Pass run() {
    // Invocations past the end repeat the last entry, as they must reach the barrier.
    const Expr entries = from_.entries.expr();
    const Expr number = (k_.group_id() - row_ * tiles_.expr()) * width_ + k_.local_id() % width_;
    const Expr index = k_.let("index", min(number, entries - 1), entries);
    const Expr run = k_.let("run", index / from_.length.expr(), from_.count.expr());
    Exprs own = from_.load(operands_, row_, index);
    for (Expr& word : own) word = k_.let("own", word);

    const Shared counts = k_.shared("counts", k_.invocations(), 1);
    const Expr other = run / ways_ * ways_ + (run + 1 + k_.local_id() / width_) % ways_;
    k_.store(counts, k_.local_id(), {to_word(count_before(own, other))});
    k_.barrier();
    k_.when((k_.local_id() < width_) & (number < entries), [&] {
      Expr place = index - run * from_.length.expr();
      for (int i = 0; i < ways_ - 1; ++i)
        place =
            place + cast(kIndex, from_word(i32, k_.load(counts, i * width_ + k_.local_id())[0]));
      to_.store(k_, operands_, row_, to_.buffer ? run / ways_ : 0, k_.let("place", place, entries),
                own);
    });
    return operands_.finish(
        text("merge {}×{}×{}: ways={}", rows_, from_.count, from_.length, ways_));
  }

 private:
  /// How many entries of `run`, if there is such a run, precede `own`.
  Expr count_before(const Exprs& own, const Expr& run) {
    const Var count = k_.var("count", integer_constant(i32, 0));
    k_.when(run < from_.count.expr(), [&] {
      const Expr entries = from_.entries.expr();
      const Expr start = k_.let("start", run * from_.length.expr(), entries);
      const Expr length = k_.let("length", cast(i32, min(from_.length.expr(), entries - start)));
      const auto longest =
          static_cast<uint64_t>(from_.length.expr().integer().value_or(from_.span));
      const Expr first_stride =
          integer_constant(i32, static_cast<int64_t>(std::bit_floor(longest)));
      k_.loop("halving", std::bit_width(longest), [&](const Expr& halving) {
        const Expr more = min(count + (first_stride >> cast(i32, halving)), length);
        const Exprs rival = from_.load(operands_, row_, start + cast(kIndex, more) - 1);
        count.set(select(precedes(rival, own), more, count));
      });
    });
    return count;
  }

  const Runs& from_;
  const Runs& to_;
  Dim rows_;
  int ways_;
  int width_;  // The entries of one workgroup.
  Dim tiles_;
  Kernel k_;
  Operands operands_;
  Expr row_;
};

}  // namespace

Passes sort_passes(const Task& task) {
  const Value& keys = task.group.main_op->inputs[0];
  const Dim& total = keys.dim(1);
  const int longest = longest_run(keys.dtype(), task.caps);
  if (total <= longest) return {sort_runs(task, Runs(task, padded_size(total, longest), true))};
  Runs runs(task, keys.size() <= kFewKeys ? std::min(kShortRun, longest) : longest, false);
  Passes passes{sort_runs(task, runs)};
  const int most = most_ways(keys.dim(0) * runs.entries);
  while (runs.buffer) {
    const int64_t span = runs.span * balanced_ways(runs.count, most);
    const Runs merged(task, span, total <= span);
    passes.push_back(MergeKernel(task, runs, merged).run());
    runs = merged;
  }
  return passes;
}

}  // namespace tilewright

// Scatter as a gather, which needs no atomics: each element of the result looks for the updates
// that target it. It tries them all if they are few, and otherwise does a binary search of their
// sorted targets. With a reduction, those that it finds are a segment to reduce.
#include "graph/ops/indexing/scatter.h"

#include "graph/ops.h"
#include "graph/ops/indexing/search.h"
#include "graph/ops/indexing/segments.h"
#include "graph/ops/indexing/sort.h"

namespace tilewright {
namespace {

constexpr int64_t kFewUpdates = 32;

/// For each of `length` places in each row, the position of the last target that names it, or -1.
Value last_match(const Value& targets, const Dim& length) {
  return reduce_window(Reduction::max, {targets.dim(0), length}, {targets.dim(1)},
                       [&](Reader& read, const Position& at, const Position& step) {
                         const Expr matches = read(targets, {at[0], step[0]}) == cast(i32, at[1]);
                         return select(matches, cast(i32, step[0]), -1);
                       });
}

Value last_sorted_match(const Value& targets, const Dim& length) {
  return generate({targets.dim(0), length}, [&](Reader& read, const Position& at) {
    const Expr place = cast(i32, at[1]);
    const Expr end = partition_point(targets.dim(1), [&](const Expr& i, const Expr& inside) {
      return read(targets, {at[0], i}, inside) <= place;
    });
    const Expr last = clamp(end - 1, 0, targets.dim(1).expr() - 1);
    return select(read(targets, {at[0], last}) == place, cast(i32, last), -1);
  });
}

Value replace(const Value& data, const Value& matches, const Value& updates) {
  return generate(data.shape(), [&](Reader& read, const Position& at) {
    const Expr match = cast(kIndex, read(matches, {at[0], at[1]}));
    const Expr found = in_range(match, updates.dim(1).expr());
    return select(found, read(updates, {at[0], match, at[2]}, found), read(data, at));
  });
}

Value accumulate(Reduction how, const Value& data, const Value& targets, const Value& updates) {
  const Value starts = segment_starts(targets, data.dim(1));
  const Value totals = cast(data.dtype(), reduce_segments(how, widen(updates), targets, starts));
  return generate(data.shape(), [&](Reader& read, const Position& at) {
    const Expr found = read(starts, {at[0], at[1]}) < read(starts, {at[0], at[1] + 1});
    const Expr old = read(data, at);
    return select(found, combine(how, old, read(totals, at)), old);
  });
}

}  // namespace

Value scatter(const Value& data, const Value& targets, const Value& updates,
              std::optional<Reduction> reduction) {
  require_same_dtype({data, updates});
  const Dim count = targets.dim(1);
  if (updates.size() == 0 || data.size() == 0) return data;
  if (!reduction && count <= kFewUpdates)
    return replace(data, last_match(targets, data.dim(1)), updates);
  const Value order = sorted_order(targets, count);
  const Value sorted = take_along(targets, order, 1);
  const Value ordered =
      take_along(updates, broadcast_to(unsqueeze(order, {2}), updates.shape()), 1);
  return reduction ? accumulate(*reduction, data, sorted, ordered)
                   : replace(data, last_sorted_match(sorted, data.dim(1)), ordered);
}

}  // namespace tilewright

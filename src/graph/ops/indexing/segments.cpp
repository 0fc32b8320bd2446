#include "graph/ops/indexing/segments.h"

#include "graph/ops.h"
#include "graph/ops/indexing/scan.h"
#include "graph/ops/indexing/search.h"

namespace tilewright {

Value segment_starts(const Value& keys, const Dim& count) {
  return generate({keys.dim(0), count + 1}, [&](Reader& read, const Position& at) {
    return cast(i32, partition_point(keys.dim(1), [&](const Expr& i, const Expr& inside) {
                  return read(keys, {at[0], i}, inside) < cast(i32, at[1]);
                }));
  });
}

Value reduce_segments(Reduction reduction, const Value& x, const Value& keys, const Value& starts) {
  return Value({.primitive = Primitive::segments,
                .type = {x.dtype(), replaced(x.shape(), 1, starts.dim(1) - 1)},
                .inputs = Values{x, keys, starts},
                .reduction = reduction});
}

Value segments_as_scan(const Value& node) {
  const Value totals = scan_by_reduces(node->reduction, node->inputs[0], node->inputs[1]);
  return generate(node.shape(), [&](Reader& read, const Position& at) {
    const Expr end = cast(kIndex, read(node->inputs[2], {at[0], at[1] + 1}));
    return read(totals, replaced(at, 1, clamp(end - 1, 0, totals.dim(1).expr() - 1)));
  });
}

Value segments_as_reduce(const Value& node) {
  const Value& x = node->inputs[0];
  return reduce_window(node->reduction, node.shape(), {x.dim(1)},
                       [&](Reader& read, const Position& at, const Position& step) {
                         return select(read(node->inputs[1], {at[0], step[0]}) == cast(i32, at[1]),
                                       read(x, replaced(at, 1, step[0])),
                                       identity_of(node->reduction, x.dtype()));
                       });
}

}  // namespace tilewright

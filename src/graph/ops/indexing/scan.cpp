#include "graph/ops/indexing/scan.h"

#include "graph/ops.h"
#include "graph/ops/indexing/search.h"

namespace tilewright {
namespace {

/// A row of up to this length needs no kernel of its own.
constexpr int64_t kShortRow = 64;

// A workgroup scans a block of this length. It takes many of those that are strided at once.
constexpr int64_t kContiguousBlock = 2048;
constexpr int64_t kStridedBlock = 256;

/// Cutting a row into blocks takes two more dispatches, which is as long as this many blocks take.
constexpr int64_t kMostBlocksInTurn = 4;

/// This many rows fill any device, so they are cut only if they are very long.
constexpr int64_t kManyLines = 4096;
constexpr int64_t kLongestUncut = 1 << 16;

/// The block of a scan without workgroups.
constexpr int64_t kBlock = 32;

/// Up to this many totals of those blocks take one pass. It is generous so that a length which
/// grows from run to run seldom needs a new program.
constexpr int64_t kMostTotals = 512;

Expr same_segment(Reader& read, const Value& segments, const Expr& row, const Expr& a,
                  const Expr& b) {
  return segments ? read(segments, {row, a}) == read(segments, {row, b}) : Expr(true);
}

/// Each element reduces all that come before it, which suits short rows.
Value scan_by_windows(Reduction reduction, const Value& x, const Value& segments) {
  return reduce_window(
      reduction, x.shape(), {x.dim(1)},
      [&](Reader& read, const Position& at, const Position& step) {
        const Expr source = min(step[0], at[1]);
        const Expr counts = (step[0] <= at[1]) & same_segment(read, segments, at[0], source, at[1]);
        return select(counts, read(x, {at[0], source, at[2]}), identity_of(reduction, x.dtype()));
      });
}

/// Scans each block on its own. The result is padded to whole blocks.
Value scan_blocks(Reduction reduction, const Value& x, const Value& segments) {
  const Dim blocks = ceil_div(x.dim(1), kBlock);
  const auto block_to_a_row = [&](const Value& y) {
    const Shape none(y.rank(), 0);
    return reshape(pad(y, none, replaced(none, 1, blocks * kBlock - y.dim(1))),
                   joined({y.dim(0) * blocks, kBlock}, part(y.shape(), 2)));
  };
  const Value scanned =
      scan_by_windows(reduction, block_to_a_row(x), segments ? block_to_a_row(segments) : Value());
  return reshape(scanned, replaced(x.shape(), 1, blocks * kBlock));
}

/// The last element of each block.
Value block_ends(const Value& x) {
  if (!x) return x;
  return generate(replaced(x.shape(), 1, ceil_div(x.dim(1), kBlock)),
                  [&](Reader& read, const Position& at) {
                    const Expr last = min((at[1] + 1) * kBlock, x.dim(1).expr()) - 1;
                    return read(x, replaced(at, 1, last));
                  });
}

Value scan_rows(Reduction how, const Value& x, const Value& segments, bool of_totals) {
  const Dim& length = x.dim(1);
  const bool is_short =
      length.is_constant() ? length <= kShortRow : of_totals && length <= kMostTotals;
  if (is_short || x.size() == 0) return scan_by_windows(how, x, segments);
  const Value local = scan_blocks(how, x, segments);
  const Value totals = scan_rows(how, block_ends(local), block_ends(segments), true);
  return generate(x.shape(), [&](Reader& read, const Position& at) {
    const Expr previous = max(at[1] / kBlock - 1, 0);
    const Expr previous_end = min((previous + 1) * kBlock - 1, at[1]);
    const Expr carries =
        (at[1] >= kBlock) & same_segment(read, segments, at[0], previous_end, at[1]);
    const Expr own = read(local, at);
    return select(carries, combine(how, read(totals, {at[0], previous, at[2]}), own), own);
  });
}

Value scan_node(Reduction reduction, const Value& x) {
  if ((x.dim(1).is_constant() && x.dim(1) <= kShortRow) || x.size() == 0)
    return scan_by_windows(reduction, x, {});
  return Value({.primitive = Primitive::scan,
                .type = x.type(),
                .inputs = Values{x},
                .reduction = reduction});
}

}  // namespace

Value scan(Reduction reduction, const Value& x, int64_t axis) {
  const int along = wrap_axis(axis, x.rank());
  const Value rows = reshape(
      x, {product(part(x.shape(), 0, along)), x.dim(along), product(part(x.shape(), along + 1))});
  return reshape(cast(x.dtype(), scan_node(reduction, widen(rows))), x.shape());
}

Value fit_scan(const Value& node, const Capabilities& caps) {
  if (node->primitive != Primitive::scan) return node;
  const Value& x = node->inputs[0];
  if (!caps.workgroups) return scan_by_reduces(node->reduction, x, {});
  const Dim& length = x.dim(1);
  const int64_t block = x.dim(2).is(1) ? kContiguousBlock : kStridedBlock;
  if (length <= kMostBlocksInTurn * block ||
      (x.dim(0) * x.dim(2) >= kManyLines && length <= kLongestUncut))
    return node;
  // Nothing starts from the total of the last block.
  const Value totals =
      reduce_window(node->reduction, replaced(x.shape(), 1, (length - 1) / block), {block},
                    [&](Reader& read, const Position& at, const Position& step) {
                      return read(x, replaced(at, 1, at[1] * block + step[0]));
                    });
  Value::Node in_blocks = node.node();
  in_blocks.inputs.push_back(fit_scan(scan_node(node->reduction, totals), caps));
  in_blocks.window = {block};
  return Value(std::move(in_blocks));
}

Value scan_by_reduces(Reduction reduction, const Value& x, const Value& segments) {
  return scan_rows(reduction, x, segments, false);
}

Value true_positions(const Value& mask, const Dim& count) {
  const Value seen = scan(Reduction::sum, cast(i32, mask), 0);
  return generate({count}, [&](Reader& read, const Position& at) {
    return cast(i32, partition_point(mask.dim(0), [&](const Expr& i, const Expr& inside) {
                  return read(seen, {i}, inside) <= cast(i32, at[0]);
                }));
  });
}

}  // namespace tilewright

// Operators that sort elements, or select those that meet a condition.
#include "frontend/onnx/lower/operator.h"
#include "graph/checks/bounds.h"
#include "graph/ops/indexing/scan.h"
#include "graph/ops/indexing/sort.h"

namespace tilewright::onnx {
namespace {

Values top_k(const Node& node) {
  const Value x = node.input(0, Rank::at_least(1));
  const int axis = node.axis(x.rank(), -1);
  const Dim k = node.opset() < 10 ? node.integer("k") : node.host_dim(1);
  if (k < 0 || k > x.dim(axis)) node.fail("k is {}, but axis {} has size {}", k, axis, x.dim(axis));
  const Direction direction =
      node.flag("largest", true) ? Direction::descending : Direction::ascending;
  const Value order = move_axis(sorted_order(move_axis(x, axis, -1), k, direction), -1, axis);
  return {take_along(x, order, axis), assume_below(order, x.dim(axis))};
}

/// The positions of the true elements of a vector. Their number is read back from the device.
Value positions_of(const Node& node, const Value& mask, const Values& kept = {}) {
  const Dim count =
      host_dim(node.host_values(reduce(Reduction::sum, cast(i32, mask), {0}), kept).front());
  return true_positions(mask, count);
}

Value non_zero(const Node& node) {
  const Value x = node.input(0);
  const Value positions = positions_of(node, reshape(cast(boolean, x), {x.size()}));
  return generate({x.rank(), positions.dim(0)}, [&](Reader& read, const Position& at) {
    const Position found =
        unflatten(data_index(read(positions, {at[1]}), x.size()), exprs(x.shape()));
    Expr coordinate = 0;
    for (int axis = 0; axis < x.rank(); ++axis) {
      coordinate = select(at[0] == axis, found[axis], coordinate);
    }
    return coordinate;
  });
}

/// The input and the axis to work along. With no axis, the input is flattened.
std::pair<Value, int> input_along_axis(const Node& node) {
  const Value x = node.input(0);
  if (node.has_attribute("axis")) return {x, node.axis(x.rank())};
  return {reshape(x, {x.size()}), 0};
}

Value compress(const Node& node) {
  const auto [x, axis] = input_along_axis(node);
  const Value condition = cast(boolean, node.input(1, Rank{1}));
  const Value mask = slice(condition, 0, 0, min(condition.dim(0), x.dim(axis)));
  return gather(x, positions_of(node, mask), axis);
}

Values unique(const Node& node) {
  const auto [x, axis] = input_along_axis(node);
  const Dim total = x.dim(axis);
  if (total == 0) return {x, zeros(i64, {0}), zeros(i64, {0}), zeros(i64, {0})};
  const Value keys =
      x.rank() == 1 ? x : rank_rows(reshape(move_axis(x, axis, 0), {total, x.size() / total}));
  const Value order = sorted_order(keys, total);
  const Value sorted = gather(sort_keys(keys), order, 0);
  const Value is_first = generate({total}, [&](Reader& read, const Position& at) {
    return (at[0] < 1) | (read(sorted, at) != read.padded(sorted, {at[0] - 1}));
  });

  const Value starts = positions_of(node, is_first, {order});
  const Dim count = starts.dim(0);
  const Value ends = pad(starts, {-1}, {1}, PadMode::constant, full({}, cast(i32, total.expr())));
  Value counts = ends - starts;
  Value firsts = gather(order, starts, 0);
  Value groups =
      gather(scan(Reduction::sum, cast(i32, is_first), 0) - 1, sorted_order(order, total), 0);
  if (!node.flag("sorted", true)) {
    const Value by_appearance = sorted_order(firsts, count);
    counts = gather(counts, by_appearance, 0);
    firsts = gather(firsts, by_appearance, 0);
    groups = gather(sorted_order(by_appearance, count), groups, 0);
  }
  return {gather(x, firsts, axis), cast(i64, firsts), cast(i64, groups), cast(i64, counts)};
}

// TopK always sorts, which `sorted = 0` allows.
constexpr Operator kOperators[] = {
    {.name = "Compress", .lower = compress, .attributes = "axis"},
    {.name = "NonZero", .lower = non_zero},
    {.name = "TopK", .lower = top_k, .attributes = "axis k largest", .harmless = "sorted"},
    {.name = "Unique", .lower = unique, .attributes = "axis sorted"},
};

}  // namespace

OperatorTable selection_operators() { return kOperators; }

}  // namespace tilewright::onnx

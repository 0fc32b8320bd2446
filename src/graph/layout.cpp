#include "graph/layout.h"

#include <algorithm>
#include <numeric>

namespace tilewright {
namespace {

Exprs in_order(const Exprs& items, const Order& order) {
  Exprs ordered;
  for (const int axis : order) ordered.push_back(items[axis]);
  return ordered;
}

}  // namespace

Order row_major(int rank) {
  Order order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

bool is_row_major(const Shape& shape, const Order& order) {
  Order significant = order;
  std::erase_if(significant, [&](int axis) { return shape[axis].is(1); });
  return std::is_sorted(significant.begin(), significant.end());
}

int innermost_axis(const Shape& shape, const Order& order) {
  const auto axis =
      std::find_if(order.rbegin(), order.rend(), [&](int a) { return !shape[a].is(1); });
  return axis == order.rend() ? -1 : *axis;
}

Expr address_of(const Position& position, const Shape& shape, const Order& order) {
  return flatten(in_order(position, order), in_order(exprs(shape), order));
}

Position position_at(const Expr& address, const Shape& shape, const Order& order) {
  const Exprs ordered = unflatten(address, in_order(exprs(shape), order));
  Position position(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) position[order[i]] = ordered[i];
  return position;
}

Order order_following(const Value& value, const Expr& read, const Order& input_order) {
  // Each axis goes as deep as the deepest axis of the input that it moves along.
  std::vector<int> depth(value.rank(), -1);
  for (int level = 0; level < std::ssize(input_order); ++level) {
    for_each_node({&read.arg(1 + input_order[level]), 1}, [&](const Expr& e) {
      if (e.op() == Op::axis && e.id() < value.rank()) depth[e.id()] = level;
    });
  }
  Order order = row_major(value.rank());
  for (const int axis : order) {
    if (depth[axis] < 0 && !value.dim(axis).is(1)) return order;
  }
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return depth[a] < depth[b]; });
  return order;
}

DType widened(DType dtype) {
  if (bytes_of(dtype) >= 4) return dtype;
  return is_float(dtype) ? f32 : i32;
}

}  // namespace tilewright

// How tensors lie in memory.
#pragma once

#include <vector>

#include "graph/primitives.h"

namespace tilewright {

/// A tensor's axes, from the outermost in memory to the innermost.
using Order = std::vector<int>;

struct Storage {
  DType dtype = f32;  ///< It may be narrower or wider than the value's.
  Order order = {};
};

Order row_major(int rank);

/// Whether `order` is row-major but for axes of size 1.
bool is_row_major(const Shape& shape, const Order& order);

/// The innermost axis whose size is not 1, or -1.
int innermost_axis(const Shape& shape, const Order& order);

/// The offset of an element in memory, and back.
Expr address_of(const Position& position, const Shape& shape, const Order& order);
Position position_at(const Expr& address, const Shape& shape, const Order& order);

/// The layout for `value` that follows one of its `read`s, of an input laid out in `input_order`.
Order order_following(const Value& value, const Expr& read, const Order& input_order);

/// How many elements share a 32-bit word. One invocation must write them all.
inline int elements_per_word(DType dtype) { return bytes_of(dtype) < 4 ? 4 / bytes_of(dtype) : 1; }

/// The type of at least 32 bits that holds every value of `dtype`.
DType widened(DType dtype);

/// Whether `size` is a multiple of `factor` in every run. It records no guard.
inline bool divides(int factor, const Dim& size) { return (size.expr() % factor).is(0); }

}  // namespace tilewright

// Operations that move elements and compute nothing.
#pragma once

#include "graph/ops/shapes.h"
#include "graph/value.h"

namespace tilewright {

Value reshape(const Value& x, Shape shape);

/// Removes `axes`, whose sizes are 1.
Value squeeze(const Value& x, const Axes& axes);

/// Inserts axes of size 1, which are `axes` of the result.
Value unsqueeze(const Value& x, const Axes& axes);

/// A vector, or a scalar, shaped to broadcast along `axis` of a tensor of rank `rank`.
Value along_axis(const Value& x, int64_t axis, int rank);

/// Axis `i` of the result is axis `permutation[i]` of `x`.
Value transpose(const Value& x, const Axes& permutation);
Value swap_axes(const Value& x, int64_t a, int64_t b);
Value move_axis(const Value& x, int64_t from, int64_t to);

Value broadcast_to(const Value& x, Shape shape);

/// The `count` elements at `start`, `start + step` and so on along `axis`. All must be in range.
Value slice(const Value& x, int64_t axis, const Dim& start, const Dim& count, int64_t step = 1);

/// Consecutive slices along `axis`, whose `sizes` add up to the whole.
Values split(const Value& x, int64_t axis, const Shape& sizes);

enum class PadMode : std::uint8_t { constant, edge, reflect, wrap };

/// Extends each axis at both ends; a negative amount crops. The constant is `fill`, which has one
/// element, or else 0.
Value pad(const Value& x, const Shape& before, const Shape& after, PadMode mode = PadMode::constant,
          const Value& fill = {});

Value concat(const Values& parts, int64_t axis);

/// Joins tensors of one shape along a new axis.
Value stack(const Values& parts, int64_t axis);

/// An integer from a tensor as a position along an axis of `size`, which is not 0. A negative one
/// counts from the end. One that is out of range is clamped, so that the read is safe; it takes an
/// IndexCheck to report it.
Expr data_index(const Expr& integer, const Dim& size);

/// Replaces `axis` by the axes of `indices`, which pick from it as `data_index` says.
Value gather(const Value& x, const Value& indices, int64_t axis);

/// NumPy's take_along_axis. The result has the shape of `indices`.
Value take_along(const Value& x, const Value& indices, int64_t axis);

}  // namespace tilewright

#include "graph/ops/movement.h"

#include <algorithm>

#include "graph/ops/elementwise.h"
#include "graph/primitives.h"

namespace tilewright {
namespace {

/// A concatenation of this many, plus its result, fits the buffer bindings of every device. Longer
/// ones are trees of these, which the planner flattens as far as the device allows.
constexpr int kMostPartsAtOnce = 3;

/// The position in shape `from` of the element at position `at` in shape `to`. Both shapes are cut
/// into groups of axes with equal products, and each group is converted alone. That keeps the
/// index arithmetic small.
Position reshaped_position(const Position& at, const Shape& to, const Shape& from) {
  const int to_rank = static_cast<int>(to.size());
  const int from_rank = static_cast<int>(from.size());
  Position position;
  for (int i = 0, j = 0; j < from_rank;) {
    const int first_i = i;
    const int first_j = j;
    Dim to_size = 1;
    Dim from_size = from[j++];
    while (!to_size.expr().same(from_size.expr()) && (i < to_rank || j < from_rank)) {
      if (j == from_rank || (i < to_rank && to_size.present() < from_size.present())) {
        to_size = to_size * to[i++];
      } else {
        from_size = from_size * from[j++];
      }
    }
    if (from_size > INT32_MAX) {
      fail(ErrorKind::unsupported, "reshaping {} to {} is too large, as shaders count in 32 bits",
           from, to);
    }
    const Expr offset = flatten(part(at, first_i, i), exprs(part(to, first_i, i)));
    position = joined(std::move(position), unflatten(offset, exprs(part(from, first_j, j))));
  }
  return position;
}

/// The position within an axis of `size` that a padded `index`, which may lie outside it, reads.
Expr padded_index(PadMode mode, const Expr& index, const Dim& size) {
  if (size == 0) reject("an empty axis can only be padded with a constant");
  if (mode == PadMode::edge || size == 1) return clamp(index, 0, size.expr() - 1);
  if (mode == PadMode::wrap) return index % size.expr();
  const Expr period = size.expr() * 2 - 2;
  return assume_below(min(index % period, period - index % period), size.expr());
}

Value pad_with_constant(const Value& x, const Shape& before, Shape shape, const Value& fill) {
  if (fill) require_same_dtype({x, fill});
  return generate(std::move(shape), [&](Reader& read, const Position& at) {
    Position from;
    Expr inside = true;
    for (int axis = 0; axis < x.rank(); ++axis) {
      from.push_back(at[axis] - before[axis].expr());
      inside = inside & in_range(from[axis], x.dim(axis).expr());
    }
    const Expr element = read(x, from, inside);
    return fill ? select(inside, element, read(reshape(fill, {}), {})) : element;
  });
}

Value concat_few(std::span<const Value> parts, int axis) {
  if (parts.size() == 1) return parts[0];
  Dim total = 0;
  for (const Value& operand : parts) total = total + operand.dim(axis);
  return generate(replaced(parts[0].shape(), axis, total), [&](Reader& read, const Position& at) {
    Expr result;
    Expr start = 0;
    for (const Value& operand : parts) {
      const Expr index = at[axis] - start;
      const Expr size = operand.dim(axis).expr();
      const Expr element = read(operand, replaced(at, axis, index), in_range(index, size));
      result = result.defined() ? select(index < 0, result, element) : element;
      start = start + size;
    }
    return result;
  });
}

}  // namespace

Value reshape(const Value& x, Shape shape) {
  if (same_shape(x.shape(), shape)) return x;
  if (product(shape) != x.size()) reject("cannot reshape {} to {}", x.type(), shape);
  if (x.size() == 0) return zeros(x.dtype(), std::move(shape));
  return generate(shape, [&](Reader& read, const Position& at) {
    return read(x, reshaped_position(at, shape, x.shape()));
  });
}

Value squeeze(const Value& x, const Axes& axes) {
  if (axes.empty()) return x;
  Axes removed = wrap_axes(axes, x.rank());
  std::sort(removed.begin(), removed.end());
  Shape shape = x.shape();
  for (auto axis = removed.rbegin(); axis != removed.rend(); ++axis) {
    if (shape[*axis] != 1) reject("axis {} of {} is not of size 1", *axis, x.type());
    shape.erase(shape.begin() + *axis);
  }
  return generate(std::move(shape), [&](Reader& read, Position at) {
    for (const int64_t axis : removed) at.insert(at.begin() + axis, Expr(0));
    return read(x, at);
  });
}

Value unsqueeze(const Value& x, const Axes& axes) {
  Axes added = wrap_axes(axes, x.rank() + static_cast<int>(axes.size()));
  std::sort(added.begin(), added.end());
  Shape shape = x.shape();
  for (const int64_t axis : added) shape.insert(shape.begin() + axis, Dim(1));
  return reshape(x, std::move(shape));
}

Value along_axis(const Value& x, int64_t axis, int rank) {
  return reshape(x, replaced(Shape(rank - wrap_axis(axis, rank), 1), 0, x.size()));
}

Value transpose(const Value& x, const Axes& permutation) {
  if (std::ssize(permutation) != x.rank()) {
    reject("the permutation [{}] must have an item for each axis of {}", join(permutation, ","),
           x.type());
  }
  const Axes axes = wrap_axes(permutation, x.rank());
  if (std::is_sorted(axes.begin(), axes.end())) return x;
  Shape shape;
  for (const int64_t axis : axes) shape.push_back(x.shape()[axis]);
  return generate(std::move(shape), [&](Reader& read, const Position& at) {
    Position from(at.size());
    for (std::size_t i = 0; i < at.size(); ++i) from[axes[i]] = at[i];
    return read(x, from);
  });
}

Value swap_axes(const Value& x, int64_t a, int64_t b) {
  Axes axes = axis_range(0, x.rank());
  std::swap(axes[wrap_axis(a, x.rank())], axes[wrap_axis(b, x.rank())]);
  return transpose(x, axes);
}

Value move_axis(const Value& x, int64_t from, int64_t to) {
  const int moved = wrap_axis(from, x.rank());
  Axes axes = axis_range(0, x.rank());
  axes.erase(axes.begin() + moved);
  axes.insert(axes.begin() + wrap_axis(to, x.rank()), moved);
  return transpose(x, axes);
}

Value broadcast_to(const Value& x, Shape shape) {
  if (same_shape(x.shape(), shape)) return x;
  if (broadcast_shapes(shape, x.shape()) != shape) {
    reject("{} does not broadcast to {}", x.type(), shape);
  }
  return generate(std::move(shape),
                  [&](Reader& read, const Position& at) { return read.broadcast(x, at); });
}

Value slice(const Value& x, int64_t axis, const Dim& start, const Dim& count, int64_t step) {
  const int along = wrap_axis(axis, x.rank());
  const Dim& size = x.dim(along);
  if (start.is(0) && step == 1 && count.expr().same(size.expr())) return x;
  const Dim last = start + (count - 1) * step;
  if (count < 0 || (count != 0 && (start < 0 || last < 0 || start >= size || last >= size))) {
    reject("{} elements from {} in steps of {} do not fit axis {} of {}", count, start, step, along,
           x.type());
  }
  return generate(replaced(x.shape(), along, count), [&](Reader& read, const Position& at) {
    return read(x, replaced(at, along, start.expr() + at[along] * step));
  });
}

Values split(const Value& x, int64_t axis, const Shape& sizes) {
  Dim total = 0;
  for (const Dim& size : sizes) total = total + size;
  if (total != x.dim(wrap_axis(axis, x.rank()))) {
    reject("the sizes {} do not add up to axis {} of {}", sizes, axis, x.type());
  }
  Values parts;
  Dim start = 0;
  for (const Dim& size : sizes) {
    parts.push_back(slice(x, axis, start, size));
    start = start + size;
  }
  return parts;
}

Value pad(const Value& x, const Shape& before, const Shape& after, PadMode mode,
          const Value& fill) {
  if (std::ssize(before) != x.rank() || std::ssize(after) != x.rank()) {
    reject("the pads {} and {} must have an item for each axis of {}", before, after, x.type());
  }
  Shape shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis)
    shape[axis] = before[axis] + shape[axis] + after[axis];
  if (mode == PadMode::constant) return pad_with_constant(x, before, std::move(shape), fill);

  return generate(std::move(shape), [&](Reader& read, Position at) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (before[axis].is(0) && after[axis].is(0)) continue;
      // Cropping comes first, so what it removes is not repeated.
      const Dim cropped = max(-before[axis], 0);
      const Dim kept = max(x.dim(axis) - cropped + min(after[axis], 0), 0);
      at[axis] = cropped.expr() + padded_index(mode, at[axis] - max(before[axis], 0).expr(), kept);
    }
    return read(x, at);
  });
}

Value concat(const Values& parts, int64_t axis) {
  if (parts.empty()) reject("there is nothing to concatenate");
  require_same_dtype(parts);
  // A part with no elements may have any shape, as a decoder's first cache often does.
  const auto filled = std::ranges::find_if(parts, [](const Value& x) { return x.size() != 0; });
  const Value& first = filled == parts.end() ? parts[0] : *filled;
  const int along = wrap_axis(axis, first.rank());
  Values level;
  for (const Value& operand : parts) {
    if (operand.rank() != first.rank() ||
        replaced(operand.shape(), along, 0) != replaced(first.shape(), along, 0)) {
      if (operand.rank() == first.rank() && operand.size() == 0 && filled != parts.end()) continue;
      reject("cannot concatenate {} and {} along axis {}", first.type(), operand.type(), along);
    }
    if (operand.dim(along) != 0) level.push_back(operand);
  }
  while (level.size() > 1) {
    Values next;
    for (std::span<const Value> rest = level; !rest.empty();) {
      const auto group = rest.first(std::min<std::size_t>(rest.size(), kMostPartsAtOnce));
      next.push_back(concat_few(group, along));
      rest = rest.subspan(group.size());
    }
    level = std::move(next);
  }
  return level.empty() ? first : level[0];
}

Value stack(const Values& parts, int64_t axis) {
  Values expanded;
  for (const Value& operand : parts) expanded.push_back(unsqueeze(operand, {axis}));
  return concat(expanded, axis);
}

Expr data_index(const Expr& integer, const Dim& size) {
  if (!is_integer(integer.dtype()) && integer.dtype() != kIndex) {
    reject("indices must be integers, but are {}", integer.dtype());
  }
  const Expr index = cast(kIndex, integer);
  return clamp(select(index < 0, index + size.expr(), index), 0, size.expr() - 1);
}

Value gather(const Value& x, const Value& indices, int64_t axis) {
  const int along = wrap_axis(axis, x.rank());
  const int rest = along + indices.rank();
  Shape shape =
      joined(joined(part(x.shape(), 0, along), indices.shape()), part(x.shape(), along + 1));
  if (x.dim(along) == 0) {
    if (product(shape) != 0) reject("cannot gather from the empty axis {} of {}", along, x.type());
    return zeros(x.dtype(), std::move(shape));
  }
  return generate(std::move(shape), [&](Reader& read, const Position& at) {
    Position from = part(at, 0, along);
    from.push_back(data_index(read(indices, part(at, along, rest)), x.dim(along)));
    return read(x, joined(std::move(from), part(at, rest)));
  });
}

Value take_along(const Value& x, const Value& indices, int64_t axis) {
  const int along = wrap_axis(axis, x.rank());
  bool fits = indices.rank() == x.rank();
  for (int i = 0; fits && i < x.rank(); ++i) fits = i == along || indices.dim(i) <= x.dim(i);
  if (!fits || !is_integer(indices.dtype())) {
    reject("{} cannot index {} along axis {}", indices.type(), x.type(), axis);
  }
  return generate(indices.shape(), [&](Reader& read, const Position& at) {
    return read(x, replaced(at, along, data_index(read(indices, at), x.dim(along))));
  });
}

}  // namespace tilewright

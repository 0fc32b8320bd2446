#include "graph/ops/shapes.h"

#include <numeric>

namespace tilewright {

int wrap_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) reject("axis {} is out of range for rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Axes wrap_axes(const Axes& axes, int rank) {
  Axes wrapped;
  std::vector<bool> seen(rank);
  for (const int64_t axis : axes) {
    wrapped.push_back(wrap_axis(axis, rank));
    if (seen[wrapped.back()]) reject("the axes [{}] name one axis twice", join(axes, ","));
    seen[wrapped.back()] = true;
  }
  return wrapped;
}

Axes axis_range(int first, int end) {
  Axes axes(std::max(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Axes reversed_axes(int rank) {
  const Axes axes = axis_range(0, rank);
  return {axes.rbegin(), axes.rend()};
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  auto own = result.end() - std::ssize(shorter);
  for (const Dim& other : shorter) {
    Dim& dim = *own++;
    if (other.is(1)) continue;
    if (dim.is(1)) {
      dim = other;
    } else if (dim == other) {
      if (other.is_constant()) dim = other;
    } else if (dim == 1) {
      dim = other;
    } else if (other != 1) {
      reject("the shapes {} and {} do not broadcast together", a, b);
    }
  }
  return result;
}

}  // namespace tilewright

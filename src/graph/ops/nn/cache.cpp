#include "graph/ops/nn/cache.h"

#include <algorithm>
#include <utility>

#include "graph/ops.h"

namespace tilewright {
namespace {

/// The axes along which two tensors of one rank now differ in size. It records no guard.
Axes differing_axes(const Value& a, const Value& b) {
  Axes axes = axis_range(0, a.rank());
  std::erase_if(axes, [&](int axis) { return a.dim(axis).present() == b.dim(axis).present(); });
  return axes;
}

/// Builds each kind of update from these operands, to see whether `present` is one.
std::optional<CacheUpdate> rebuilds(const Value& present, const Value& past, const Value& added,
                                    const Value& starts) {
  const auto is_alike = [&](const Value& x) {
    return x.dtype() == present.dtype() && x.rank() == present.rank();
  };
  if (past->primitive != Primitive::input || !is_alike(past) || !is_alike(added)) return {};
  const Axes axes = differing_axes(present, added);
  if (axes.size() != 1) return {};
  const Axes grown = differing_axes(present, past);
  if (!grown.empty() && grown != axes) return {};

  const auto axis = static_cast<int>(axes[0]);
  const auto is_present = [&](const Value& rebuilt) { return rebuilt.hash() == present.hash(); };
  const CacheUpdate update{past, added, axis, starts};
  if (!starts)
    return is_present(concat({past, added}, axis)) ? std::optional(update) : std::nullopt;
  if (starts.rank() != 1 || !is_integer(starts.dtype())) return {};
  if (is_present(overwrite_cache(past, added, starts, axis, false))) return update;
  if (axis == 2 && is_present(extend_cache(past, added, starts, {}, present.dim(2))))
    return CacheUpdate{past, added, axis, starts, true};
  return {};
}

}  // namespace

Value extend_cache(const Value& past, const Value& added, const Value& kept, const Value& end,
                   const Dim& rows) {
  // A past with no elements may have any shape, as models leave the size of a head open.
  const bool has_past = past && past.size() != 0;
  if (has_past &&
      (past.dtype() != added.dtype() || replaced(past.shape(), 2, added.dim(2)) != added.shape())) {
    reject("a cache of {} cannot take {}", past.type(), added.type());
  }
  return generate(replaced(added.shape(), 2, rows), [&](Reader& read, const Position& at) {
    const Expr offset = at[2] - cast(kIndex, read(kept, {at[0]}));
    Expr fresh = read.padded(added, replaced(at, 2, offset));
    if (end) fresh = select(at[2] < cast(kIndex, read(end, {at[0]})), fresh, 0);
    return has_past ? select(offset < 0, read.padded(past, at), fresh) : fresh;
  });
}

Value overwrite_cache(const Value& past, const Value& added, const Value& starts, int axis,
                      bool circular) {
  const Expr rows = past.dim(axis).expr();
  return generate(past.shape(), [&](Reader& read, const Position& at) {
    Expr start = read(starts, {at[0]});
    if (circular) start = start % cast(start.dtype(), rows);
    const Expr first = cast(kIndex, start);
    Expr offset = at[axis] - select(first < 0, first + rows, first);
    if (circular) offset = offset % rows;
    const Expr written = in_range(offset, added.dim(axis).expr());
    return select(written, read(added, replaced(at, axis, offset), written), read(past, at));
  });
}

std::optional<CacheUpdate> as_cache_update(const Value& present) {
  const Values& inputs = present->inputs;
  if (present->primitive != Primitive::map || inputs.size() < 2 || inputs.size() > 3) return {};
  Axes order = axis_range(0, static_cast<int>(inputs.size()));
  do {
    const Value starts = inputs.size() == 3 ? inputs[order[2]] : Value();
    if (auto update = rebuilds(present, inputs[order[0]], inputs[order[1]], starts)) return update;
  } while (std::ranges::next_permutation(order).found);
  return {};
}

Value with_new_rows(const NewRows& append) {
  Value::Node node = append.storage.node();
  node.inputs = Values{append.rows};
  node.window = {append.axis, append.start};
  return Value(std::move(node));
}

std::optional<NewRows> new_rows_of(const Value& value) {
  if (value->primitive != Primitive::input || value->inputs.empty()) return {};
  return NewRows{value, value->inputs[0], static_cast<int>(value->window[0].fixed()),
                 value->window[1]};
}

}  // namespace tilewright

// Operators that write into a copy of a tensor.
#include "graph/ops/indexing/scatter.h"
#include "frontend/onnx/lower/operator.h"
#include "graph/ops/nn/cache.h"

namespace tilewright::onnx {
namespace {

std::optional<Reduction> reduction_of(const Node& node) {
  return node.choice<std::optional<Reduction>>("reduction", {{"none", std::nullopt},
                                                             {"add", Reduction::sum},
                                                             {"mul", Reduction::product},
                                                             {"max", Reduction::max},
                                                             {"min", Reduction::min}});
}

Expr read_behind_views(Reader& read, const Value& x, const Position& at, const Expr& guard) {
  if (!is_view(x)) return read(x, at, guard);
  return body_at(x, at, [&](const Value& source, const Position& from, const Expr& own) {
    return read_behind_views(read, source, from, guard & own);
  });
}

/// `x`, with any views that it ends in as one. Indices that were expanded to different widths and
/// sliced again are then one value, which is checked and sorted once.
Value as_one_view(const Value& x) {
  return generate(x.shape(), [&](Reader& read, const Position& at) {
    return read_behind_views(read, x, at, true);
  });
}

/// Whether `x` is a view that repeats its elements along `axis`, as Expand makes.
bool is_broadcast_along(const Value& x, int axis) {
  const Value view = as_one_view(x);
  bool varies = false;
  for_each_node({&view->body, 1},
                [&](const Expr& e) { varies |= e.op() == Op::axis && e.id() == axis; });
  return !varies;
}

Value scatter_elements(const Node& node) {
  const Value x = node.input(0, Rank::at_least(1));
  const int axis = node.axis(x.rank(), 0);
  Value indices = node.input(1, Rank{x.rank()});
  const Value updates = node.input(2, Rank{x.rank()});
  bool fits = indices.shape() == updates.shape();
  for (int i = 0; i < x.rank(); ++i) fits = fits && (i == axis || indices.dim(i) <= x.dim(i));
  if (!fits) {
    node.fail("indices of {} and updates of {} do not fit {}", indices.type(), updates.type(),
              x.type());
  }
  const std::optional<Reduction> reduction = reduction_of(node);
  if (updates.size() == 0) return x;

  // Along an axis where the indices repeat, whole rows of updates go to one target.
  Axes outer;
  Axes inner;
  for (int i = 0; i < x.rank(); ++i) {
    if (i == axis) continue;
    const bool repeats = is_broadcast_along(indices, i) && indices.dim(i) == x.dim(i);
    if (repeats) indices = slice(indices, i, 0, 1);
    (repeats ? inner : outer).push_back(i);
  }
  indices = as_one_view(indices);
  node.check_range(1, indices, -x.dim(axis), x.dim(axis) - 1);
  const Axes order = joined(joined(outer, {axis}), inner);
  const Value data = transpose(x, order);
  const Shape row_shape = part(data.shape(), 0, static_cast<int>(outer.size()));

  // The updates may cover only some of the rows. Targets are padded as index + 1, so that the zeros
  // of the other rows become -1, which `scatter` skips.
  const auto in_rows = [&](const Value& y) {
    const Value ordered = transpose(y, order);
    const Shape rest = part(ordered.shape(), static_cast<int>(outer.size()));
    const Value padded = generate(joined(row_shape, rest), [&](Reader& read, const Position& at) {
      return read.padded(ordered, at);
    });
    return reshape(padded, {product(row_shape), rest[0], product(part(rest, 1))});
  };
  const Value successors =
      map(indices, [&](const Expr& i) { return cast(i32, data_index(i, x.dim(axis)) + 1); });
  const Value y =
      scatter(in_rows(x), squeeze(in_rows(successors), {2}) - 1, in_rows(updates), reduction);
  Axes back(order.size());
  for (int i = 0; i < x.rank(); ++i) back[order[i]] = i;
  return transpose(reshape(y, data.shape()), back);
}

Value scatter_nd(const Node& node) {
  const Value x = node.input(0, Rank::at_least(1));
  const Value indices = node.input(1, Rank::at_least(1));
  const Value updates = node.input(2);
  const Shape outer = part(indices.shape(), 0, indices.rank() - 1);
  const auto depth = static_cast<int>(indices.dim(-1).fixed());
  if (depth > x.rank() || updates.shape() != joined(outer, part(x.shape(), depth))) {
    node.fail("indices of {} and updates of {} do not fit {}", indices.type(), updates.type(),
              x.type());
  }
  const Shape indexed = part(x.shape(), 0, depth);
  for (int i = 0; i < depth; ++i) {
    node.check_range(1, slice(indices, -1, i, 1), -indexed[i], indexed[i] - 1);
  }
  // One row of a cache is written as TensorScatter does it, so that it may be written in place.
  const std::optional<Reduction> reduction = reduction_of(node);
  Axes long_axes = axis_range(0, depth);
  std::erase_if(long_axes, [&](int64_t i) { return indexed[i].is(1); });
  if (!reduction && product(outer).is(1) && long_axes.size() == 1) {
    require_same_dtype({x, updates});
    const auto axis = static_cast<int>(long_axes[0]);
    return overwrite_cache(x, reshape(updates, replaced(x.shape(), axis, 1)),
                           reshape(slice(indices, -1, axis, 1), {1}), axis, false);
  }
  const Value targets = generate(outer, [&](Reader& read, const Position& at) {
    Position target;
    for (int i = 0; i < depth; ++i) {
      target.push_back(data_index(read(indices, joined(at, {i})), indexed[i]));
    }
    return cast(i32, flatten(target, exprs(indexed)));
  });
  const Dim width = product(part(x.shape(), depth));
  const Value y =
      scatter(reshape(x, {1, product(indexed), width}), reshape(targets, {1, product(outer)}),
              reshape(updates, {1, product(outer), width}), reduction);
  return reshape(y, x.shape());
}

Value tensor_scatter(const Node& node) {
  const Value cache = node.input(0, Rank::at_least(2));
  const Value update = node.input(1, Rank{cache.rank()});
  const Value starts = node.has_input(2) ? node.input(2) : zeros(i64, {cache.dim(0)});
  const int axis = node.axis(cache.rank(), -2);
  const bool circular = node.choice("mode", {"linear", "circular"}) == 1;
  if (axis == 0 || replaced(update.shape(), axis, cache.dim(axis)) != cache.shape() ||
      update.dim(axis) > cache.dim(axis) || starts.shape() != Shape{cache.dim(0)}) {
    node.fail("cannot write {} into {} along axis {} at indices of {}", update.type(), cache.type(),
              axis, starts.type());
  }
  constexpr int64_t kLargestPosition = int64_t{1} << 62;
  node.check_range(2, starts, 0, circular ? kLargestPosition : cache.dim(axis) - update.dim(axis));
  return overwrite_cache(cache, update, starts, axis, circular);
}

constexpr Operator kOperators[] = {
    {.name = "Scatter", .lower = scatter_elements, .attributes = "axis"},
    {.name = "ScatterElements", .lower = scatter_elements, .attributes = "axis reduction"},
    {.name = "ScatterND", .lower = scatter_nd, .attributes = "reduction"},
    {.name = "TensorScatter", .lower = tensor_scatter, .attributes = "axis mode"},
};

}  // namespace

OperatorTable scatter_operators() { return kOperators; }

}  // namespace tilewright::onnx

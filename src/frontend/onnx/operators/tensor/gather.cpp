// Operators that pick elements by the indices in a tensor.
#include "frontend/onnx/lower/operator.h"

namespace tilewright::onnx {
namespace {

Value gather_axis(const Node& node) {
  const Value x = node.input(0);
  const int axis = node.axis(x.rank(), 0);
  const Dim size = x.dim(axis);
  const Value indices = node.indices(1, size);
  const auto only = node.if_constant(indices);
  if (!only) return gather(x, indices, axis);
  const Dim index = host_dim(*only);
  if (index < -size || index >= size) return gather(x, indices, axis);  // The run will fail.

  // One fixed index is a view, which costs nothing.
  const Value picked = squeeze(slice(x, axis, index < 0 ? index + size : index, 1), {axis});
  return unsqueeze(picked, axis_range(axis, axis + indices.rank()));
}

Value gather_elements(const Node& node) {
  const Value x = node.input(0, Rank::at_least(1));
  const int axis = node.axis(x.rank(), 0);
  return take_along(x, node.indices(1, x.dim(axis)), axis);
}

Value gather_nd(const Node& node) {
  const Value x = node.input(0, Rank::at_least(1));
  const Value indices = node.input(1, Rank::at_least(1));
  const int outer = indices.rank() - 1;
  const int64_t batch_dims = node.integer("batch_dims", 0);
  const auto batch = static_cast<int>(batch_dims);
  if (batch_dims < 0 || batch_dims > outer || indices.dim(-1) > x.rank() - batch ||
      part(x.shape(), 0, batch) != part(indices.shape(), 0, batch)) {
    node.fail("{} cannot index {} with batch_dims {}", indices.type(), x.type(), batch_dims);
  }
  const auto depth = static_cast<int>(indices.dim(-1).fixed());
  for (int i = 0; i < depth; ++i) {
    node.check_range(1, slice(indices, -1, i, 1), -x.dim(batch + i), x.dim(batch + i) - 1);
  }
  const Shape shape = joined(part(indices.shape(), 0, outer), part(x.shape(), batch + depth));
  return generate(shape, [&](Reader& read, const Position& at) {
    Position source = part(at, 0, batch);
    for (int i = 0; i < depth; ++i) {
      source.push_back(
          data_index(read(indices, joined(part(at, 0, outer), {i})), x.dim(batch + i)));
    }
    return read(x, joined(source, part(at, outer)));
  });
}

Value one_hot(const Node& node) {
  const Value values = node.input(2, Rank{1});
  if (values.dim(0) != 2) node.fail("values must have 2 elements, but is {}", values.type());
  const int axis = node.axis(node.input(0).rank() + 1, -1);
  const Value indices = unsqueeze(cast(i64, node.input(0)), {axis});
  const Dim depth = host_dim(node.host_values(reshape(cast(i64, node.input(1)), {})).front());
  return generate(replaced(indices.shape(), axis, depth), [&](Reader& read, const Position& at) {
    const Expr index = read(indices, replaced(at, axis, 0));
    const Expr hot = (index == cast(i64, at[axis])) | (index == cast(i64, at[axis] - depth.expr()));
    return select(hot, read(values, {1}), read(values, {0}));
  });
}

Value reverse_sequence(const Node& node) {
  const Value x = node.input(0, Rank::at_least(2));
  const Value lengths = node.input(1, Rank{1});
  const int batch = node.axis(2, 1, "batch_axis");
  const int time = node.axis(2, 0, "time_axis");
  if (batch == time) node.fail("batch_axis and time_axis must differ");
  if (lengths.dim(0) != x.dim(batch)) {
    node.fail("sequence_lens of {} do not fit {}", lengths.type(), x.type());
  }
  node.check_range(1, lengths, 0, x.dim(time));
  return generate(x.shape(), [&](Reader& read, const Position& at) {
    const Expr length = min(cast(kIndex, read(lengths, {at[batch]})), x.dim(time).expr());
    return read(x, replaced(at, time, select(at[time] < length, length - 1 - at[time], at[time])));
  });
}

constexpr Operator kOperators[] = {
    {.name = "Gather", .lower = gather_axis, .attributes = "axis", .rearranges = true},
    {.name = "GatherElements", .lower = gather_elements, .attributes = "axis"},
    {.name = "GatherND", .lower = gather_nd, .attributes = "batch_dims"},
    {.name = "OneHot", .lower = one_hot, .attributes = "axis"},
    {.name = "ReverseSequence", .lower = reverse_sequence, .attributes = "batch_axis time_axis"},
};

}  // namespace

OperatorTable gather_operators() { return kOperators; }

}  // namespace tilewright::onnx

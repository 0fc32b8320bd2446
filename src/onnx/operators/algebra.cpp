// Einsum and Det.
#include "graph/ops/einsum.h"
#include "onnx/operator.h"

namespace tilewright::onnx {
namespace {

Value einsum_operator(const Node& node) { return einsum(node.string("equation"), node.inputs()); }

/// Clears the first column with the row `pivots`, and drops both. Zeros fill the last row and
/// column, so that every step of an elimination runs the same shaders.
Value eliminate(const Value& matrices, const Value& pivots) {
  return generate(matrices.shape(), [&](Reader& read, const Position& at) {
    const auto element = [&](const Expr& row, const Expr& column) {
      return read.padded(matrices, {at[0], row, column});
    };
    const Expr pivot = cast(kIndex, read(pivots, {at[0], 0, 0}));
    const Expr row = select(at[1] + 1 == pivot, 0, at[1] + 1);
    const Expr factor = select(element(pivot, 0) == 0.0, 0.0, element(row, 0) / element(pivot, 0));
    return element(row, at[2] + 1) - factor * element(pivot, at[2] + 1);
  });
}

Value det(const Node& node) {
  const Value x = node.float_input(0, Rank::at_least(2));
  if (x.dim(-1) != x.dim(-2)) node.fail("needs square matrices, but has {}", x.type());
  const int64_t size = x.dim(-1).fixed();
  const Shape batch = part(x.shape(), 0, x.rank() - 2);
  Value matrices = reshape(widen(x), {product(batch), size, size});
  Value result = full({product(batch), 1, 1}, constant(matrices.dtype(), 1));
  for (int64_t step = 0; step < size; ++step) {
    const Value column = slice(matrices, 2, 0, 1);
    const Value pivots =
        arg_reduce(Fold::max, map(column, [](const Expr& e) { return abs(e); }), 1);
    result = generate(result.shape(), [&](Reader& read, const Position& at) {
      const Expr pivot = data_index(read(pivots, at), size);
      const Expr factor = read(column, {at[0], pivot, 0});
      return read(result, at) * select(pivot < 1, factor, -factor);
    });
    matrices = eliminate(matrices, pivots);
  }
  return cast(x.dtype(), reshape(result, batch));
}

constexpr Operator kOperators[] = {
    {.name = "Det", .lower = det},
    {.name = "Einsum", .lower = einsum_operator},
};

}  // namespace

OperatorTable algebra_operators() { return kOperators; }

}  // namespace tilewright::onnx

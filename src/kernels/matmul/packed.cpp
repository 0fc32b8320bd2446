
#include "kernels/matmul/packed.h"

#include <algorithm>

#include "core/error.h"
#include "graph/ops/shapes.h"
#include "kernels/matmul/schedule.h"
#include "kernels/mma/matrix_part.h"
#include "kernels/mma/operand_facts.h"
#include "kernels/mma/tile.h"

namespace tilewright {

namespace {

constexpr int64_t kLeastRowsToDecodeFirst = 128;
constexpr int64_t kMostDecodedBytes = 128 << 20;

/// Matrices along k that an invocation decodes, so that it reads whole sectors of the cache.
constexpr int kDecodedTogether = 4;

TensorType packed_type(const Task& task) {
  const Value& b = task.group.main_op->inputs[1];
  const ProductTypes types = product_types(task);
  const auto [m, n, k] = types.instruction(task.caps).shape;
  const int together = std::max(gathered_matrices(types, task.caps), 1);
  return {u32,
          {b.size() / (b.dim(-2) * b.dim(-1)), ceil_div(b.dim(-1), n * together) * together,
           ceil_div(b.dim(-2), k), k * n * bytes_of(types.operands) / 4}};
}

/// Where an element of the packed matrix at `matrix` lies in B.
Position source_of(const Task& task, const Kernel& k, const Exprs& matrix, const Expr& column,
                   const Expr& depth) {
  const Value& b = task.group.main_op->inputs[1];
  const ProductTypes types = product_types(task);
  const MatrixShape shape = types.instruction(task.caps).shape;
  const int gathered = gathered_matrices(types, task.caps);
  Position at = unflatten(matrix[0], exprs(std::span(b.shape()).first(b.rank() - 2)));
  at.push_back(matrix[2] * shape.k + depth);
  at.push_back(gathered == 0 ? matrix[1] * shape.n + column
                             : matrix[1] / gathered * (gathered * shape.n) +
                                   MatrixPart(k).gathered(column, matrix[1] % gathered, gathered));
  return at;
}

Expr is_inside(const Value& b, const Position& at) {
  return (at.end()[-2] < b.dim(-2).expr()) & (at.back() < b.dim(-1).expr());
}

}  // namespace

bool is_packable(const Task& task) {
  const Value& b = task.group.main_op->inputs[1];
  if (!task.caps.stable_matrix_layout || !product_types(task).suit_matrices(task.caps) ||
      !b->is_constant)
    return false;
  // Packing must neither widen quantised weights nor repeat broadcast ones.
  const Value source = behind_views(task, b);
  return task.stored.contains(source.hash()) &&
         (is_float(source.dtype()) || multiplies_bytes(task.group.main_op)) &&
         source.size() >= b.size();
}

Pass pack_weights(const Task& task) {
  const Value& b = task.group.main_op->inputs[1];
  const Value packed(
      {.type = packed_type(task), .inputs = Values{b}, .identity = mix(0, "packed")});
  const MatrixMultiply instruction = product_types(task).instruction(task.caps);
  const MatrixShape shape = instruction.shape;
  const Shape matrices(packed.shape().begin(), packed.shape().end() - 1);
  Kernel k =
      Kernel::of_groups("pack_weights", task.caps, product(matrices), task.caps.subgroup_size);
  Operands operands(k, task, packed);

  TileLayout layout{instruction.operands, shape.n, shape.k, /*along_k=*/instruction.operands == i8};
  layout.stride = layout.row_vectors();
  const Tile tile{k.shared("tile", layout.vectors(), 4), 0, layout};
  const Exprs matrix = unflatten(k.group_id(), exprs(matrices));
  // If B is only a contiguous copy of stored weights, they are packed directly, and the copy is
  // never made.
  const bool only_copies =
      is_view(b) && task.stored.contains(behind_views(task, b->inputs[0]).hash());
  TileLoader loader(k, layout, [&](const Expr& column, const Expr& depth) {
    const Position at = source_of(task, k, matrix, column, depth);
    const Expr inside = is_inside(b, at);
    return only_copies ? operands.body(b, at, {}, inside) : operands.element(b, at, inside);
  });
  loader.fetch();
  loader.commit(tile);
  k.barrier();
  const Exprs words = k.words_of(
      k.load("b", MatrixUse::b, instruction, {tile.memory, 0, layout.stride, layout.along_k}));
  operands.store((k.group_id() * k.invocations() + k.local_id()) * words.size(), words);
  return operands.finish(text("pack_weights {}", b.type()));
}

bool is_worth_decoding_first(const Task& task) {
  const Value& b = task.group.main_op->inputs[1];
  return task.caps.b_layout && product_types(task).operands == f16 &&
         representative_rows(task) >= kLeastRowsToDecodeFirst &&
         b.size() * bytes_of(f16) <= kMostDecodedBytes;
}

Pass decode_and_pack(const Task& task) {
  const Value& b = task.group.main_op->inputs[1];
  const Value packed = task.scratch("packed", packed_type(task));
  const int lanes = task.caps.subgroup_size;
  const int together = alignment(packed.dim(2), kDecodedTogether);
  const Shape items{packed.dim(0), packed.dim(1), packed.dim(2) / together, lanes};
  Kernel k = Kernel::of_items("decode_weights", task.caps, product(items));
  Operands operands(k, task, packed);
  const MatrixPart part(k, MatrixUse::b);
  const Exprs at = unflatten(k.item(), exprs(items));
  for (int i = 0; i < together; ++i) {
    const Exprs matrix{at[0], at[1], at[2] * together + i};
    Exprs elements;
    for (int e = 0; e < part.size(); ++e) {
      const Position source = source_of(task, k, matrix, part.row(e), part.column(e));
      elements.push_back(saturate_to_f16(operands.element(b, source, is_inside(b, source))));
    }
    const Exprs words = pack_words(elements);
    operands.store(flatten(joined(matrix, {at[3] * words.size()}), exprs(packed.shape())), words);
  }
  return operands.finish(text("decode_weights {}", b.type()));
}

}  // namespace tilewright

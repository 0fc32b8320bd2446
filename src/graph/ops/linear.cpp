#include "graph/ops/linear.h"

#include "graph/ops.h"

namespace tilewright {

Value matmul(const Value& a, const Value& b) {
  if (a.rank() == 0 || b.rank() == 0 || a.dtype() != b.dtype() ||
      a.dim(-1) != b.dim(b.rank() == 1 ? 0 : -2)) {
    reject("cannot multiply {} by {}: the inner sizes and the element types must match", a.type(),
           b.type());
  }
  if (b.rank() == 1) return squeeze(matmul(a, unsqueeze(b, {1})), {-1});
  // An outer product sums nothing. As a map it stays f32, which a rotary embedding's angles need.
  if (a.rank() > 1 && a.dim(-1).is(1)) return a * b;
  if (b.rank() == 2) {
    // One tall product fills tiles better than a batch of short ones.
    const Shape rows = part(a.shape(), 0, a.rank() - 1);
    const Value result = contract(reshape(a, {product(rows), a.dim(-1)}), b);
    return reshape(result, joined(rows, {b.dim(1)}));
  }
  if (a.rank() == 1) return squeeze(matmul(unsqueeze(a, {0}), b), {-2});

  const Shape batch =
      broadcast_shapes(part(a.shape(), 0, a.rank() - 2), part(b.shape(), 0, b.rank() - 2));
  return contract(broadcast_to(a, joined(batch, {a.dim(-2), a.dim(-1)})),
                  broadcast_to(b, joined(batch, {b.dim(-2), b.dim(-1)})));
}

}  // namespace tilewright

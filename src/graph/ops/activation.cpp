#include "graph/ops/activation.h"

#include <numbers>

#include "core/math.h"
#include "graph/ops.h"

namespace tilewright {

Expr leaky_relu(const Expr& x, const Expr& slope) { return select(x < 0, x * slope, x); }

Expr gelu(const Expr& x) { return x * 0.5 * (erf(x * (1 / std::numbers::sqrt2)) + 1); }

Value prelu(const Value& x, const Value& slopes) {
  require_same_dtype({x, slopes});
  return map(x, broadcast_to(slopes, x.shape()), leaky_relu);
}

}  // namespace tilewright

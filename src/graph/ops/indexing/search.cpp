#include "graph/ops/indexing/search.h"

#include <bit>

namespace tilewright {

Expr partition_point(const Dim& length,
                     const std::function<Expr(const Expr&, const Expr&)>& holds) {
  // The steps are unrolled, so their number must be fixed. A symbolic length is rounded up in large
  // jumps, so that it seldom needs a new program.
  int64_t most = length.is_constant() ? length.fixed() : 4095;
  while (length > most) most = most * 16 + 15;
  Expr count = 0;
  for (auto step = static_cast<int64_t>(std::bit_floor<uint64_t>(most)); step > 0; step /= 2) {
    const Expr index = count + step - 1;
    const Expr inside = index < length.expr();
    count = select(inside & holds(index, inside), count + step, count);
  }
  return count;
}

}  // namespace tilewright

#include "graph/ops/indexing/suppression.h"

#include "graph/loop.h"
#include "graph/ops.h"

namespace tilewright {
namespace {

/// For each row, a bit for each candidate of `word` that is kept.
Value kept_in_word(const Value& alive, const Value& rivals, const Value& word) {
  return generate({alive.dim(0)}, [&](Reader& read, const Position& at) {
    const Expr number = data_index(read(word, {}), rivals.dim(1));
    Expr kept = integer_constant(u32, 0);
    for (int i = 0; i < kBitsInWord; ++i) {
      const Expr candidate = number * kBitsInWord + i;
      const Expr is_beaten = (read(rivals, {at[0], number, candidate}) & kept) != 0;
      kept = kept | select((read(alive, {at[0], candidate}) != 0) & !is_beaten, bit(i), 0);
    }
    return kept;
  });
}

}  // namespace

Value suppress(const Value& alive, const Value& rivals) {
  return Value(
      {.primitive = Primitive::suppression, .type = alive.type(), .inputs = Values{alive, rivals}});
}

Value suppression_as_loop(const Value& node) {
  const Value& rivals = node->inputs[1];
  const auto take_word = [&](const Values& state) {
    const Value& alive = state[0];
    const Value& word = state[1];
    const Value kept = kept_in_word(alive, rivals, word);
    const Value left = generate(alive.shape(), [&](Reader& read, const Position& at) {
      const Expr own = read(rivals, {at[0], data_index(read(word, {}), rivals.dim(1)), at[1]});
      return select((own & read(kept, {at[0]})) == 0, read(alive, at), 0);
    });
    return Values{left, word + 1};
  };
  return repeat(node.hash(), rivals.dim(1), {node->inputs[0], zeros(i32, {})}, take_word)[0];
}

}  // namespace tilewright

#include "kernels/sort/runs.h"

#include "core/error.h"

namespace tilewright {

Exprs entry_of(const Expr& key, const Expr& position) {
  Exprs words = pack_words({key});
  if (!is_unsigned(key.dtype())) words.back() = words.back() ^ 0x80000000U;
  words.insert(words.begin(), cast(u32, position));
  words.resize(entry_words(key.dtype()), integer_constant(u32, 0));
  return words;
}

Expr precedes(const Exprs& a, const Exprs& b) {
  Expr less = false;
  for (std::size_t i = 0; i < a.size(); ++i) less = (a[i] < b[i]) | ((a[i] == b[i]) & less);
  return less;
}

Runs::Runs(const Task& task, int64_t span, bool is_whole) : span(span), count(1) {
  const Value& keys = task.group.main_op->inputs[0];
  entries = length = task.group.main_op.dim(1);
  if (is_whole) return;
  count = ceil_div(keys.dim(1), span);
  length = min(length, span);
  entries = (count - 1) * length + min(length, keys.dim(1) - (count - 1) * span);
  buffer = task.scratch(text("runs of {}", span),
                        {u32, {keys.dim(0), entries, entry_words(keys.dtype())}});
}

void Runs::store(Kernel& k, Operands& operands, const Expr& row, const Expr& run, const Expr& place,
                 const Exprs& entry) const {
  const Expr index = run * length.expr() + place;
  k.when((place < length.expr()) & (index < entries.expr()), [&] {
    const Expr address = row * entries.expr() + assume_below(index, entries.expr());
    if (buffer) return operands.store(address * entry.size(), entry);
    operands.store_results(address, {bitcast(i32, entry[0])});
  });
}

Exprs Runs::load(Operands& operands, const Expr& row, const Expr& index) const {
  Exprs entry(buffer.dim(2).fixed());
  for (std::size_t i = 0; i < entry.size(); ++i)
    entry[i] = operands.load_scratch(buffer, (row * entries.expr() + index) * entry.size() + i);
  return entry;
}

}  // namespace tilewright

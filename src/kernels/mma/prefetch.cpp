#include "kernels/mma/prefetch.h"

#include <unordered_map>
#include <unordered_set>

#include "graph/layout.h"

namespace tilewright {
namespace {

/// Whether `e` is a load of at most a word, whose address waits for no other load.
bool can_start_early(const Expr& e) {
  if (e.op() != Op::load || e.dtype() == boolean || bytes_of(e.dtype()) > 4) return false;
  bool waits = false;
  for_each_node(e.args(), [&](const Expr& part) { waits |= part.op() == Op::load; });
  return !waits;
}

/// The load of the whole word that has the element of `load`.
Expr word_of(const Expr& load) {
  return Kernel::load(load.id(), u32, load.arg(1) / elements_per_word(load.dtype()), load.arg(0));
}

}  // namespace

Prefetched::Prefetched(Kernel& kernel, const Dim& steps,
                       const std::function<Exprs(const Expr& step)>& elements)
    : k_(kernel), steps_(steps.expr()), elements_(elements(axes_of({steps}).front())) {
  std::unordered_set<Hash> seen;
  for_each_node(elements_, [&](const Expr& e) {
    if (!can_start_early(e)) return;
    const Expr word = word_of(e);
    if (!seen.insert(word.hash()).second) return;
    words_.push_back(word);
    held_.push_back(k_.var("held", substituted(word, {0})));
  });
}

Exprs Prefetched::take(const Expr& step) {
  std::unordered_map<Hash, Expr> present;
  for (std::size_t i = 0; i < words_.size(); ++i)
    present[words_[i].hash()] = k_.let("word", held_[i]);
  k_.when(step + 1 < steps_, [&] {
    const Expr next = assume_below(step + 1, steps_);
    for (std::size_t i = 0; i < words_.size(); ++i) held_[i].set(substituted(words_[i], {next}));
  });
  Rewriter decode([&](const Expr& e, const Exprs& args) {
    if (e.op() == Op::axis) return step;
    if (!can_start_early(e)) return Expr();
    return element_in(present.at(word_of(e).hash()), e.dtype(),
                      args[1] % elements_per_word(e.dtype()));
  });
  Exprs taken;
  for (const Expr& element : elements_) taken.push_back(decode(element));
  return taken;
}

}  // namespace tilewright

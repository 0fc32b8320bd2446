#include "kernels/mma/prefetch.h"

#include <unordered_map>
#include <unordered_set>

#include "graph/layout.h"

namespace tilewright {
namespace {

bool has(const Expr& e, Op op) {
  bool found = false;
  for_each_node({&e, 1}, [&](const Expr& part) { found |= part.op() == op; });
  return found;
}

/// Whether `e` is a load of at most a word, whose address waits for no other load.
bool can_start_early(const Expr& e) {
  if (e.op() != Op::load || e.dtype() == boolean || bytes_of(e.dtype()) > 4) return false;
  return !has(e.arg(0), Op::load) && !has(e.arg(1), Op::load);
}

/// Whether `e` chooses an element by where the step lies.
bool tests_position(const Expr& e) {
  return e.op() == Op::select && e.dtype() != kIndex && has(e.arg(0), Op::axis) &&
         !has(e.arg(0), Op::load);
}

/// The load of the whole word that has the element of `load`.
Expr word_of(const Expr& load) {
  return Kernel::load(load.id(), u32, load.arg(1) / elements_per_word(load.dtype()), load.arg(0));
}

}  // namespace

Prefetched::Prefetched(Kernel& kernel, const Expr& steps,
                       const std::function<Exprs(const Expr& step)>& elements)
    : k_(kernel), steps_(steps), elements_(elements(axes_of({Dim(steps)}).front())) {
  std::unordered_set<Hash> seen;
  for_each_node(elements_, [&](const Expr& e) {
    if (can_start_early(e)) {
      if (const Expr word = word_of(e); seen.insert(word.hash()).second) words_.push_back(word);
    } else if (e.op() == Op::load || tests_position(e)) {
      is_whole_ = false;
    }
  });
}

void Prefetched::fetch(const Expr& step) {
  for (std::size_t i = 0; i < words_.size(); ++i) {
    const Expr word = substituted(words_[i], {step});
    i < held_.size() ? held_[i].set(word) : held_.push_back(k_.var("held", word));
  }
}

Exprs Prefetched::decode(const Expr& step) const {
  return decode(step, {held_.begin(), held_.end()});
}

Exprs Prefetched::take(const Expr& step) {
  Exprs present;
  for (const Var& held : held_) present.push_back(k_.let("word", held));
  k_.when(step + 1 < steps_, [&] { fetch(assume_below(step + 1, steps_)); });
  return decode(step, present);
}

Exprs Prefetched::decode(const Expr& step, const Exprs& held) const {
  std::unordered_map<Hash, Expr> present;
  for (std::size_t i = 0; i < words_.size(); ++i) present[words_[i].hash()] = held[i];
  Rewriter rewrite([&](const Expr& e, const Exprs& args) {
    if (e.op() == Op::axis) return step;
    if (!can_start_early(e)) return Expr();
    return element_in(present.at(word_of(e).hash()), e.dtype(),
                      args[1] % elements_per_word(e.dtype()));
  });
  Exprs decoded;
  for (const Expr& element : elements_) decoded.push_back(rewrite(element));
  return decoded;
}

}  // namespace tilewright

// Loading an operand one step ahead, while it is still encoded. Whatever decodes a word has to wait
// for its load, so that is left to the step which uses it.
#pragma once

#include <functional>
#include <vector>

#include "shader/kernel.h"

namespace tilewright {

class Prefetched {
 public:
  Prefetched(Kernel& kernel, const Expr& steps,
             const std::function<Exprs(const Expr& step)>& elements);

  /// How many wait in registers.
  int words() const { return static_cast<int>(words_.size()); }

  /// Whether decoding needs nothing more: no load, and no test of a position, as padding does.
  bool is_whole() const { return is_whole_; }

  /// Starts the loads of `step`. The first call declares variables, in the scope that it is in.
  void fetch(const Expr& step);

  /// The elements of `step`, which was fetched last.
  Exprs decode(const Expr& step) const;

  /// The same, and the loads of the next step start now.
  Exprs take(const Expr& step);

 private:
  Exprs decode(const Expr& step, const Exprs& held) const;

  Kernel& k_;
  Expr steps_;
  Exprs elements_;  // Over an axis that stands for the step, as are `words_`.
  Exprs words_;
  bool is_whole_ = true;
  std::vector<Var> held_;
};

}  // namespace tilewright

// Loading an operand one step ahead, while it is still encoded. Whatever decodes a word has to wait
// for its load, so that is left to the step which uses it.
#pragma once

#include <functional>
#include <vector>

#include "shader/kernel.h"

namespace tilewright {

class Prefetched {
 public:
  /// Starts the loads of step 0.
  Prefetched(Kernel& kernel, const Dim& steps,
             const std::function<Exprs(const Expr& step)>& elements);

  /// The elements of `step`, whose loads were the last to start. Those of the next start now.
  Exprs take(const Expr& step);

 private:
  Kernel& k_;
  Expr steps_;
  Exprs elements_;  // Over an axis that stands for the step, as are `words_`.
  Exprs words_;
  std::vector<Var> held_;
};

}  // namespace tilewright

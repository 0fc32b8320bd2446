// Greedy selection, with a workgroup for each row. It settles the 32 candidates of one word after
// another: every invocation works out which of them are kept, and then strikes out their rivals
// among its own candidates.
#pragma once

#include "kernels/operands.h"

namespace tilewright {

Pass suppression_pass(const Task& task);

}  // namespace tilewright

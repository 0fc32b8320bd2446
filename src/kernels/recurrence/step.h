// One step of a recurrence whose weights are too large for one workgroup to read in every step.
// Each workgroup takes a few columns of a few rows: it sums the product for all their gates, with
// many invocations along k, and then works out their next state.
#pragma once

#include "kernels/operands.h"

namespace tilewright {

Pass recurrence_step_pass(const Task& task);

}  // namespace tilewright

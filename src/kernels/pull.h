// The form that every primitive has: each invocation works out a few neighbouring results alone.
// It needs no workgroups, so it is all that fragment shaders run.
#pragma once

#include "kernels/operands.h"

namespace tilewright {

Pass pull(const Task& task);

/// Finishes a contraction whose sums over each split of k are the rows of `parts`.
Pass sum_parts(const Task& task, const Value& parts);

}  // namespace tilewright

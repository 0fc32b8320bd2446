// Reductions of segments. An invocation walks along one, for a few columns. So that a long segment
// holds nothing up, a first pass reduces each block that lies within one segment, and the walk
// takes the totals of those in place of their elements.
#pragma once

#include "kernels/operands.h"

namespace tilewright {

Passes segments_passes(const Task& task);

}  // namespace tilewright

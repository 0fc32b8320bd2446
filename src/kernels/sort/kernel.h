// Sorting rows. A workgroup sorts a short row, or a run of a long one, and further passes merge the
// runs. Each keeps only as much of a run as is wanted of the result, so a top-k costs less than a
// sort.
#pragma once

#include "kernels/operands.h"

namespace tilewright {

Passes sort_passes(const Task& task);

}  // namespace tilewright

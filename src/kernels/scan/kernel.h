// Scans of rows, or of blocks of them. The invocations that share one each take a few neighbouring
// elements, and learn the total of those before them through workgroup memory.
#pragma once

#include "kernels/operands.h"

namespace tilewright {

Pass scan_pass(const Task& task);

}  // namespace tilewright

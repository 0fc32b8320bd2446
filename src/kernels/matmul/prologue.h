// The reductions of a normalisation, which each workgroup of a product of few rows does for itself.
#pragma once

#include <vector>

#include "kernels/operands.h"

namespace tilewright {

/// The results for each of the `rows`, which run along the last axis. Every invocation gets them
/// all.
std::vector<Computed> reduce_few_rows(Kernel& k, Operands& operands, const Rows& rows,
                                      const Values& reductions);

}  // namespace tilewright

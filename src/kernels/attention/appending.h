// Storing the new rows of caches, in workgroups that an attention's dispatch has for that alone.
#pragma once

#include "graph/ops/nn/cache.h"
#include "kernels/operands.h"

namespace tilewright {

/// How many workgroups of `invocations` it takes.
Dim appending_groups(const std::vector<NewRows>& appends, int invocations);

/// `group` counts those workgroups, and is negative in all others. The kernel must already have
/// read each cache through `operands`.
void append_rows(Kernel& kernel, Operands& operands, const std::vector<NewRows>& appends,
                 Expr group);

}  // namespace tilewright

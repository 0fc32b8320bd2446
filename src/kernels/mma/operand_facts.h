// What the problem of a product, or of an attention, says about the operands of its main operation.
#pragma once

#include "kernels/mma/tiling.h"
#include "kernels/operands.h"

namespace tilewright {

/// The sizes of a contraction, with its batch axes as one.
struct Extents {
  explicit Extents(const Value& contraction);
  Dim batch, m, n, k;
};

ProductTypes product_types(const Task& task);

/// The size that stands for `size` in a problem, even if it changes between runs.
inline int64_t representative_size(const Dim& size) { return static_cast<int64_t>(typical(size)); }

/// The same for the rows of A. Their range may be guarded, as it decides most about the schedule.
int64_t representative_rows(const Task& task);

// Whether the operand is contiguous along k, rather than along m or n.
bool a_runs_along_k(const Task& task);
bool b_runs_along_k(const Task& task);

/// Whether the address of an element of A takes a division, as that of a convolution's patch does.
bool a_is_gathered(const Task& task);

}  // namespace tilewright

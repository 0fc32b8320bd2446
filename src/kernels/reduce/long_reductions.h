// The pull form of reductions that are too long for one invocation, in several passes. A lone loop
// would leave the device idle, gather rounding errors, and on Mesa's software drivers be cut short.
#pragma once

#include "kernels/operands.h"

namespace tilewright {

/// The most trips of one loop in the pull form.
inline constexpr int64_t kLongestLoop = 16384;

bool has_long_reductions(const Task& task);

/// A pass for each reduction, which reduces its window in parts, and one that finishes them all.
Passes pull_in_parts(const Task& task);

}  // namespace tilewright

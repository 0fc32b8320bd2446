// The form of a contraction in which each fragment sums a block of results.
#pragma once

#include <optional>

#include "kernels/fragment/schedule.h"
#include "kernels/operands.h"

namespace tilewright {

/// There are none if the sums would take too much memory to keep until the epilogue.
std::optional<Passes> multiply_blocks(const Task& task, const MatmulProblem& problem,
                                      FragmentSchedule schedule);

}  // namespace tilewright

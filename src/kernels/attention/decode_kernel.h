// Fused attention for few queries, as in flash decoding. Its time goes to loading keys and values,
// so the keys are split among invocations and workgroups, and grouped heads load theirs together.
// It also appends the new rows of a cache, if fusion has left that to it.
#pragma once

#include "kernels/attention/decode_schedule.h"
#include "kernels/operands.h"

namespace tilewright {

DecodeProblem decode_problem(const Task& task);

Passes passes_of(const Task& task, const DecodeProblem& problem, const DecodeSchedule& schedule);

}  // namespace tilewright

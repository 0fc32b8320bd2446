#include "kernels/fragment/kernel.h"

#include "kernels/fragment/blocks.h"
#include "kernels/fragment/im2col.h"
#include "kernels/pull/pull.h"
#include "kernels/reduce/long_reductions.h"

namespace tilewright {

Passes passes_of(const Task& task, const MatmulProblem& problem, const FragmentSchedule& schedule) {
  if (schedule.form == FragmentSchedule::Form::blocks && !has_long_reductions(task)) {
    if (auto passes = multiply_blocks(task, problem, schedule)) return std::move(*passes);
    if (problem.gathers) return multiply_patches(task);
  }
  if (schedule.form == FragmentSchedule::Form::im2col) return multiply_patches(task);
  if (schedule.form == FragmentSchedule::Form::unpacked) return multiply_unpacked(task);
  if (has_long_reductions(task)) return pull_in_parts(task);
  return {pull(task, lanes_for_loops(task))};
}

}  // namespace tilewright

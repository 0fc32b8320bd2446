#include "kernels/fragment/kernel.h"

#include "kernels/fragment/blocks.h"
#include "kernels/fragment/im2col.h"
#include "kernels/pull/pull.h"
#include "kernels/reduce/long_reductions.h"

namespace tilewright {

Passes passes_of(const Task& task, const MatmulProblem& problem, const FragmentSchedule& schedule) {
  using Form = FragmentSchedule::Form;
  if (schedule.form == Form::blocks) {
    if (auto passes = multiply_blocks(task, problem, schedule)) return std::move(*passes);
  }
  if (has_long_reductions(task)) return pull_in_parts(task);
  if (schedule.form == Form::unpacked) return multiply_unpacked(task);
  if (schedule.form == Form::im2col || (schedule.form == Form::blocks && problem.gathers))
    return multiply_patches(task);
  return {pull(task, lanes_for_loops(task))};
}

}  // namespace tilewright

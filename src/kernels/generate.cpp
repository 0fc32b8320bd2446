#include "kernels/generate.h"

#include "core/error.h"
#include "graph/fusion/attention.h"
#include "kernels/attention/decode_kernel.h"
#include "kernels/attention/kernel.h"
#include "kernels/elementwise/kernel.h"
#include "kernels/fourier/kernel.h"
#include "kernels/fragment/kernel.h"
#include "kernels/matmul/kernel.h"
#include "kernels/recurrence/kernel.h"
#include "kernels/recurrence/step.h"
#include "kernels/reduce/kernel.h"
#include "kernels/scan/kernel.h"
#include "kernels/segments/kernel.h"
#include "kernels/size_table.h"
#include "kernels/sort/kernel.h"
#include "kernels/suppression/kernel.h"

namespace tilewright {
namespace {

Problem problem_of(const Task& task) {
  const Value& main_op = task.group.main_op;
  if (main_op && has_few_queries(main_op)) return decode_problem(task);
  if (main_op && main_op->primitive == Primitive::attention) return attention_problem(task);
  if (main_op && main_op->primitive == Primitive::contraction) return matmul_problem(task);
  if (main_op || task.group.rows) return reduce_problem(task);
  return elementwise_problem(task);
}

Passes scheduled_passes(const Task& task, const ChooseSchedule& choose) {
  const Problem problem = problem_of(task);
  const Schedule schedule = choose(problem);
  const std::string key = tuning_key(problem);
  if (const auto reason = why_invalid(schedule, problem, task.caps)) {
    fail(ErrorKind::unsupported, "the schedule \"{}\" cannot run the product {}: {}",
         text_of(schedule), key, *reason);
  }
  const auto in_its_family = [&]<class Own>(const Own& own) {
    return passes_of(task, std::get<typename Own::Problem>(problem), own);
  };
  Passes passes = std::visit(in_its_family, schedule);
  for (Pass& pass : passes) pass.tuning_key = key;
  return passes;
}

Passes computing_passes(const Task& task, const ChooseSchedule& choose) {
  const Value& main_op = task.group.main_op;
  // These have one way to run each, and so no schedules.
  switch (main_op ? main_op->primitive : Primitive::map) {
    case Primitive::recurrence: return {recurrence_pass(task)};
    case Primitive::recurrence_step: return {recurrence_step_pass(task)};
    case Primitive::scan: return {scan_pass(task)};
    case Primitive::sort: return sort_passes(task);
    case Primitive::segments: return segments_passes(task);
    case Primitive::suppression: return {suppression_pass(task)};
    case Primitive::fourier: return {fourier_pass(task)};
    default: return scheduled_passes(task, choose);
  }
}

}  // namespace

Passes generate_passes(const Task& task, const ChooseSchedule& choose) {
  return with_size_tables(task, computing_passes(task, choose));
}

}  // namespace tilewright

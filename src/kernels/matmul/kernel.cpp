#include "kernels/matmul/kernel.h"

#include <algorithm>

#include "core/error.h"
#include "kernels/matmul/forms.h"
#include "kernels/matmul/packed.h"
#include "kernels/pull/pull.h"

namespace tilewright {
namespace {

/// More results than this fill any device, with no split of k.
constexpr int64_t kMostSplitResults = 1 << 21;

/// An operand that is not stored as f16 would have to be rounded each time that it is loaded.
bool suits_narrow_registers(const Task& task) {
  const DType operands = product_types(task).operands;
  const auto has_halves = [&](const Value& operand) { return is_stored_as_f16(task, operand); };
  return keeps_operands_narrow(operands, task.target) &&
         (operands != f16 || std::ranges::all_of(task.group.main_op->inputs, has_halves));
}

bool decodes_weights(const Task& task) {
  const Value& b = task.group.main_op->inputs[1];
  const Value source = behind_views(task, b);
  const bool is_plain = task.stored.contains(source.hash()) && is_float(source.dtype());
  return b->is_constant && is_float(b.dtype()) && !is_plain && b_runs_along_k(task);
}

}  // namespace

MatmulProblem matmul_problem(const Task& task) {
  const Extents extents(task.group.main_op);
  const bool has_prologue = task.group.rows.has_value();
  const bool decodes = decodes_weights(task);
  const bool needs_vectors = task.group.sibling || has_prologue;
  return {.batch = representative_size(extents.batch),
          .m = representative_rows(task),
          .n = representative_size(extents.n),
          .k = std::max(representative_size(extents.k), extents.k >= kHugeK ? kHugeK : 0),
          .types = product_types(task),
          .fixed_rows = extents.m.is_constant(),
          .a_along_k = has_prologue || a_runs_along_k(task),
          .b_along_k = b_runs_along_k(task),
          .gathers = !has_prologue && a_is_gathered(task),
          .packable =
              !needs_vectors && (is_packable(task) || (decodes && is_worth_decoding_first(task))),
          .narrow_registers = suits_narrow_registers(task),
          .decodes = decodes,
          .has_sibling = static_cast<bool>(task.group.sibling),
          .has_prologue = has_prologue};
}

Passes passes_of(const Task& task, const MatmulProblem& problem, MatmulSchedule schedule) {
  // Sizes that change between runs may be far larger than those that the schedule was chosen for.
  const Dim results = task.group.main_op.size();
  if (schedule.split > 1 && !results.is_constant() && results > kMostSplitResults)
    schedule.split = 1;

  Value parts;
  if (schedule.split > 1)
    parts = task.scratch("parts", {problem.types.accumulator, {schedule.split, results}});
  MatmulWorkgroup workgroup(task, problem, schedule, parts);
  Passes passes;
  if (schedule.direct) {
    passes.push_back(problem.decodes ? decode_and_pack(task) : pack_weights(task));
    multiply_by_packed(workgroup, passes.back().buffers.front().value);
  } else if (schedule.form == MatmulSchedule::Form::vector) {
    multiply_by_vectors(workgroup);
  } else {
    multiply_tiles(workgroup);
  }
  passes.push_back(workgroup.finish());
  if (parts) {
    passes.push_back(sum_parts(task, parts));
    passes.back().description = text("sum_parts {}: split={}", problem, schedule.split);
  }
  return passes;
}

}  // namespace tilewright

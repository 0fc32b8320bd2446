
#include "kernels/mma/operand_facts.h"

#include "graph/fusion/size_ranges.h"

namespace tilewright {

Extents::Extents(const Value& contraction)
    : batch(product(std::span(contraction.shape()).first(contraction.rank() - 2))),
      m(contraction.dim(-2)),
      n(contraction.dim(-1)),
      k(contraction->inputs[0].dim(-1)) {}

ProductTypes product_types(const Task& task) {
  const Value& main_op = task.group.main_op;
  const DType accumulator = accumulator_type(main_op.dtype());
  const DType unless_half = multiplies_bytes(main_op) ? i8 : accumulator;
  return {task.group.half_operands ? f16 : unless_half, accumulator, task.storage().dtype};
}

int64_t representative_rows(const Task& task) { return scheduled_rows(task.group.main_op); }

bool a_runs_along_k(const Task& task) {
  const Value& a = task.group.main_op->inputs[0];
  return is_contiguous_along(task, a, a.rank() - 1) || !is_contiguous_along(task, a, a.rank() - 2);
}

bool b_runs_along_k(const Task& task) {
  const Value& b = task.group.main_op->inputs[1];
  return !is_contiguous_along(task, b, b.rank() - 1) && is_contiguous_along(task, b, b.rank() - 2);
}

bool a_is_gathered(const Task& task) {
  const Value& a = task.group.main_op->inputs[0];
  Kernel k = Kernel::of_items("probe", task.caps, 1);
  const Expr element = Operands(k, task).element(a, axes_of(a.shape()));
  bool divides = false;
  for_each_node({&element, 1},
                [&](const Expr& e) { divides |= e.dtype() == kIndex && e.op() == Op::remainder; });
  return divides;
}

}  // namespace tilewright

// What every form of a product shares: which tile a workgroup has, the loaders of its operands, and
// the epilogue.
#pragma once

#include "kernels/matmul/schedule.h"
#include "kernels/mma/operand_facts.h"
#include "kernels/mma/product.h"
#include "kernels/operands.h"

namespace tilewright {

class MatmulWorkgroup {
 public:
  /// With `parts`, the partial sums over each split of k go there, and not through the epilogue.
  MatmulWorkgroup(const Task& task, const MatmulProblem& problem, const MatmulSchedule& schedule,
                  const Value& parts);

  Kernel& kernel() { return k_; }
  const MatmulProblem& problem() const { return problem_; }
  const MatmulSchedule& schedule() const { return schedule_; }
  Tiling tiling() const { return schedule_.tiling(problem_); }

  /// How many tiles along k the workgroup multiplies.
  const Expr& steps() const { return steps_; }

  // Rows, columns and depths count from the corner of the workgroup's tile number `step`. Past the
  // end of k, operands are 0.
  Expr a(const Expr& step, const Expr& row, const Expr& depth);
  Expr b(const Expr& step, const Expr& column, const Expr& depth, bool of_sibling = false);

  /// Reduces the rows for the group's prologue, if it has one. This comes before any `a`.
  void run_prologue();

  /// This invocation's words of the matrix of a packed B that has that corner.
  Exprs packed_b(const Value& packed, const Expr& step, const Expr& column, const Expr& depth);

  /// Applies the epilogue to a run of `accumulators`, and stores them. It starts at `column`, a
  /// multiple of its length.
  void write(const Expr& row, const Expr& column, const Exprs& accumulators,
             const Exprs& sibling = {});

  /// The same for every accumulator of `product`, by way of `memory`, which has `shared_vectors`.
  void write(TileProduct& product, Shared memory);
  int shared_vectors() const { return tilewright::shared_vectors(schedule_, problem_, k_.caps()); }

  Pass finish();

 private:
  Expr operand(const Value& product, int input, const Expr& outer, const Expr& step,
               const Expr& depth, const Computed& computed = {});

  const Group& group_;
  const Value& main_op_;
  const MatmulProblem& problem_;
  const MatmulSchedule& schedule_;

  Extents extents_;
  Shape grid_;  // Splits, batches, tiles along m, tiles along n.
  Kernel k_;
  Operands operands_;
  Expr steps_, split_, batch_, first_row_, first_column_;
  std::vector<Computed> statistics_;  // The prologue's reductions, for each row.
};

}  // namespace tilewright

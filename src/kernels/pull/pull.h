// The pull form, which every primitive has: each invocation computes a few neighbouring results
// alone, reading ("pulling") whatever they need. It needs no workgroups, so it is all that fragment
// shaders run.
#pragma once

#include "kernels/operands.h"
#include "kernels/pull/vector_widths.h"

namespace tilewright {

VectorWidths vector_widths(const Task& task);

/// How many results to give an invocation that loops to compute them: as many as leave enough
/// invocations to keep the device busy.
int lanes_for_loops(const Task& task);

/// Each invocation computes `lanes` results.
Pass pull(const Task& task, int lanes);

using ReadOperand = std::function<Expr(Operands& operands, const Position& position)>;

/// The steps over which a reduce or a contraction reduces.
Shape window_of(const Value& value);

/// The term that one `step` contributes to the element `at`, in its `accumulator_type`.
Expr reduction_term(Operands& operands, const Value& value, Position at, const Position& step,
                    const Computed& computed, const ReadOperand& read_a = {});

/// The results of a contraction from address `first` to `end`, with its A from `read_a`.
Pass pull_band(const Task& task, const std::optional<Dim>& first, const Dim& end,
               const ReadOperand& read_a);

using ReadSum = std::function<Expr(Operands& operands, const Expr& address)>;

/// Applies the epilogue of a contraction that an earlier pass has summed. `read_sum` gives the sum
/// that belongs at an address of the root.
Pass pack_sums(const Task& task, const ReadSum& read_sum);

/// Adds up a contraction whose partial sums over each split of k are the rows of `parts`, and
/// applies its epilogue.
Pass sum_parts(const Task& task, const Value& parts);

}  // namespace tilewright

// An attention over some of its keys, in a form that can be merged with those over the others.
#pragma once

#include <algorithm>
#include <functional>

#include "kernels/operands.h"

namespace tilewright {

/// For a run of the columns of one row.
struct PartialMean {
  static constexpr int kColumns = 4;

  Expr peak;   ///< The greatest logit, or the lowest finite number.
  Expr total;  ///< Of the weights, which are relative to `peak`.
  Exprs sums;  ///< Of the values, by those weights.
};

/// The weight of `logit` where that of `peak` is 1.
Expr relative_weight(const Expr& logit, const Expr& peak);

/// Merges the `parts` of each of some means, in a fixed order. Neighbouring invocations share a
/// mean, which keeps the code short: a decoder's weights drive it out of every cache, so fetching
/// an instruction takes longer than running it.
struct Merge {
  int parts = 1;  ///< A power of 2.
  Dim means;
  std::function<PartialMean(const Expr& mean, const Expr& part)> read;
  std::function<void(const Expr& mean, const PartialMean& merged)> write;

  /// How many invocations it takes in all.
  Dim invocations(const Capabilities& caps) const { return means * sharing(caps); }

  /// The work of invocation `number`, which may be past the last. Whole subgroups must get here.
  void run(Kernel& kernel, const Expr& number) const;

  int sharing(const Capabilities& caps) const { return std::clamp(caps.subgroup_size, 1, parts); }
};

/// Stores `mean`, which is over all the keys, as the task's result. `row` counts through the batch.
void write_mean(Operands& operands, const Task& task, const Expr& row, const Expr& column,
                const PartialMean& mean);

/// A scratch buffer in which workgroups that split the keys leave their means for a second pass.
class SplitMeans {
 public:
  SplitMeans(const Task& task, int split);

  const Value& buffer() const { return buffer_; }
  void write(Kernel& kernel, Operands& operands, const Expr& row, const Expr& part,
             const Expr& column, const PartialMean& mean) const;

  /// Merges them, and writes the task's result.
  Pass merging_pass(std::string description) const;

 private:
  /// Each part of a row has its sums, and then a vector with its peak and its total.
  Expr address(const Expr& row, const Expr& part, const Expr& column) const;

  const Task& task_;
  int split_;
  int width_;  // In whole runs.
  Value buffer_;
};

}  // namespace tilewright

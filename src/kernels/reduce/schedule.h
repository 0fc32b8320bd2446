// The ways to run reductions, with the maps around them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "target/target.h"

namespace tilewright {

/// Rows that are each reduced to one value: whole axes of a tensor, or the windows of a reduce.
struct RowsProblem {
  double count = 1;
  int lanes = 1;             ///< Neighbouring elements of a row that can be accessed as one vector.
  bool contiguous = true;    ///< If not, it is neighbouring rows that are neighbours in memory.
  bool writes_rows = false;  ///< The result has the input's shape, as in a softmax.
  int width = 1;        ///< Neighbouring rows that the same invocations reduce. They count as one.
  bool splits = false;  ///< Each row is shared among several workgroups.

  /// The count is fixed and the length changes, so `length` in the ReduceProblem is a guess.
  bool only_length_changes = false;
};

struct ReduceProblem {
  double length = 1;                     ///< How many terms are reduced to each value.
  bool is_long = false;                  ///< There are too many for one invocation's loop.
  bool must_share = false;               ///< There is no pull form.
  std::optional<RowsProblem> rows = {};  ///< Set if invocations can share each row.
};

struct ReduceSchedule {
  using Problem = ReduceProblem;

  enum class Form : std::uint8_t {
    pull,   ///< An invocation reduces each of its results alone.
    parts,  ///< The same, after a pass for each reduction has reduced parts of its windows.
    rows,   ///< Invocations of a workgroup share each row.
  };

  Form form = Form::pull;
  int row_invocations = 1;  ///< How many share a row.
  int rows_per_group = 1;
  int trips = 0;  ///< If the rows are split: how many vectors each invocation takes.
};

/// An invocation keeps up to this many vectors of its row in registers. Of a longer row it loads
/// them in a loop, and again for each reduction.
inline constexpr int kMostHeldVectors = 4;

std::vector<ReduceSchedule> candidates(const ReduceProblem& problem, const Target& target);

/// The latency of one row, where loading one vector into registers takes 1.
double cost(const ReduceSchedule& schedule, const ReduceProblem& problem, const Target& target);

}  // namespace tilewright

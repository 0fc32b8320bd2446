// The ways to run a matrix product, or a convolution, with no workgroups. They are all that
// fragment shaders have, and compute shaders use them for 64-bit elements.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/matmul/problem.h"
#include "kernels/schedule_text.h"
#include "target/target.h"

namespace tilewright {

struct FragmentSchedule {
  using Problem = MatmulProblem;

  enum class Form : std::uint8_t {
    pull,      ///< Each invocation takes the dot products of its own few results.
    im2col,    ///< The same, after A has been copied into a plain matrix, in bands of rows.
    unpacked,  ///< As im2col, with one value in each texel: the yardstick of the benchmarks.
    blocks,    ///< Each fragment sums a block of results into several render targets.
  };

  Form form = Form::pull;

  // Only `blocks` has these.
  int rows = 1;
  int columns = 1;
  int split = 1;        ///< Parts of k, which different fragments sum.
  bool direct = false;  ///< No run copies B, unless it cannot be fetched in whole texels.

  /// `text` is of a form that has no workgroups.
  static FragmentSchedule from(const ScheduleText& text);
  ScheduleText text() const;
};

std::vector<FragmentSchedule> fragment_candidates(const MatmulProblem& problem,
                                                  const Target& target);

/// Why the schedule cannot run the problem on this device, if it cannot.
std::optional<std::string> why_invalid(const FragmentSchedule& schedule,
                                       const MatmulProblem& problem, const Capabilities& caps);

/// The time that it takes, in fetches of a texel.
double cost(const FragmentSchedule& schedule, const MatmulProblem& problem, const Target& target);

}  // namespace tilewright

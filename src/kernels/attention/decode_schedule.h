// The ways to run an attention with few queries, as data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/ranking.h"
#include "kernels/schedule_text.h"
#include "target/target.h"

namespace tilewright {

struct DecodeProblem {
  int64_t batch = 1;  ///< With the heads of the keys.
  int64_t rows = 1;   ///< The queries of all the heads that share those keys.
  int64_t keys = 1;
  int64_t depth = 1;     ///< Of a query and of a key.
  int64_t width = 1;     ///< Of a value.
  DType operands = f32;  ///< In which keys and values are loaded.

  /// The elements in one vector of them.
  int run() const { return 16 / bytes_of(operands); }
};

/// "8×4×4096×64→64 f16 decode". Tuning files have this as a key, so it must not change.
std::string to_string(const DecodeProblem& problem);

/// A workgroup takes a few rows through its share of the keys. Each key goes to a few neighbouring
/// invocations, which have a slice of its features each, and a running softmax of their own.
struct DecodeSchedule {
  using Problem = DecodeProblem;

  int rows = 1;      ///< In a workgroup.
  int keys = 1;      ///< That a workgroup takes in one trip.
  int own_keys = 1;  ///< That an invocation takes in one trip.
  int slices = 1;    ///< The invocations that share a key.
  int split = 1;     ///< The workgroups that share the keys. A second pass merges their results.

  int keys_side_by_side() const { return keys / own_keys; }
  int invocations() const { return keys_side_by_side() * slices; }

  /// How many of `size` features an invocation has, with padding.
  int slice_of(int64_t size, const DecodeProblem& problem) const {
    return round_up(size, slices * problem.run()) / slices;
  }

  /// How many of the running softmaxes are merged by subgroup shuffles, and how many such results
  /// then meet in workgroup memory.
  int in_subgroup(const Capabilities& caps) const {
    return std::max(caps.subgroup_size / slices, 1);
  }
  int parts(const Capabilities& caps) const { return keys_side_by_side() / in_subgroup(caps); }

  static DecodeSchedule from(const ScheduleText& text);
  ScheduleText text() const;
};

std::optional<std::string> why_invalid(const DecodeSchedule& schedule, const DecodeProblem& problem,
                                       const Capabilities& caps);

std::vector<DecodeSchedule> candidates(const DecodeProblem& problem, const Target& target);

/// An estimate of its time, in cycles.
double cost(const DecodeSchedule& schedule, const DecodeProblem& problem, const Target& target);

/// An estimate of how many each invocation needs.
double registers(const DecodeSchedule& schedule, const DecodeProblem& problem,
                 const Target& target);

}  // namespace tilewright

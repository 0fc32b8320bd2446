// The shaders of fused groups, before their tensors have places in a plan.
#pragma once

#include "compiler/planner.h"

namespace tilewright {

/// A tensor that a kernel reads or writes, and the slot that it gets unless it has one already.
struct KernelBuffer {
  Value value;
  Slot slot;
};

/// One pass of a group, as shader text.
struct GeneratedKernel {
  std::vector<KernelBuffer> buffers;  ///< The first is its result.

  /// One dispatch, unless a fragment shader's result is in several chunks. The steps have no
  /// slots or shader numbers yet.
  std::vector<std::pair<Shader, Step>> dispatches = {};

  /// What its one dispatch reads from the plan's growing sizes. That takes a binding after those of
  /// `buffers`, and a uniform.
  Exprs growing_sizes = {};
};

/// The passes of each group. Writing shaders is most of planning, so it is done on all cores.
std::vector<std::vector<GeneratedKernel>> generate_groups(const PlanContext& context,
                                                          const Fusion& fusion,
                                                          const std::vector<const Group*>& groups);

}  // namespace tilewright

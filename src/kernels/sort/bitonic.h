// A bitonic sort in workgroup memory. An invocation takes 8 entries into registers at a time, which
// makes three steps of the network between two barriers.
#pragma once

#include "kernels/sort/runs.h"

namespace tilewright {

/// The most keys that one workgroup sorts. It is a power of 2.
int longest_run(DType key, const Capabilities& caps);

/// Makes `runs` from the keys. Their span is a power of 2.
Pass sort_runs(const Task& task, const Runs& runs);

}  // namespace tilewright

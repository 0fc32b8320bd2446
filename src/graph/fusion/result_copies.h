// A result that the graph also reads would be stored twice: once for its readers, and once more as
// the result. Such are the caches that a first prompt makes.
#pragma once

#include "graph/fusion/fusion.h"

namespace tilewright {

/// Drops the groups that only copy a stored value to one of `results`, where that value can itself
/// be stored as a result is. Returns what is stored in the place of each of them.
Values drop_result_copies(Fusion& fusion, Values results);

}  // namespace tilewright

// Leaving the new rows of a cache to the attention that reads them. They then need no kernel of
// their own, for which the attention would have to wait.
#pragma once

#include "graph/fusion/fusion.h"
#include "graph/ops/nn/cache.h"

namespace tilewright {

using StoredValues = decltype(Fusion::stored);

/// Where an attention with few queries is all that reads a cache, and maps alone compute its few
/// new rows, their group joins the attention's.
void fuse_appends(Fusion& fusion, const Capabilities& caps);

/// The new rows that the kernel of an attention's group must store. They are all at the same keys.
std::vector<NewRows> appends_of(const Group& group, const StoredValues& stored);

/// `operands`, reading the new rows of `appends` in the place of their storage. They are right only
/// at the new keys.
Values reading_new_rows(const Values& operands, const std::vector<NewRows>& appends,
                        const StoredValues& stored);

}  // namespace tilewright

#pragma once

#include <functional>

#include "graph/value.h"

namespace tilewright {

/// A binary search: how many indices in [0, length) satisfy `holds`, given that those come first.
/// `holds` may be asked about other indices too, so it must guard its reads with `inside`.
Expr partition_point(const Dim& length,
                     const std::function<Expr(const Expr& index, const Expr& inside)>& holds);

}  // namespace tilewright

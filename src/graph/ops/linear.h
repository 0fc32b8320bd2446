// Matrix products.
#pragma once

#include "graph/value.h"

namespace tilewright {

/// NumPy's matmul: batch axes broadcast, and a vector operand loses its axis.
Value matmul(const Value& a, const Value& b);

}  // namespace tilewright

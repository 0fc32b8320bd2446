// Einstein summation.
#pragma once

#include <string_view>

#include "graph/value.h"

namespace tilewright {

/// NumPy's einsum. The operands are multiplied from left to right, each by one contraction.
Value einsum(std::string_view equation, const Values& operands);

}  // namespace tilewright

// Short Fourier transforms in registers.
#pragma once

#include <vector>

#include "core/expr.h"

namespace tilewright {

struct Complex {
  Expr real, imaginary;
};

Complex operator*(const Complex& a, const Complex& b);

/// The transform of a few points, as straight code.
std::vector<Complex> butterfly(const std::vector<Complex>& points);

}  // namespace tilewright

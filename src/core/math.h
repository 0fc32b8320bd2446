// The maths library. Shading languages promise too little about their own: `sin` only on [-π, π],
// nothing about `pow` of a negative base, and `tanh` may give NaN. These are within a few units in
// the last place of f32 on every target; exponentials lose one more for each power of e.
#pragma once

#include "core/expr.h"

namespace tilewright {

Expr is_nan(const Expr& x);
Expr is_infinite(const Expr& x);

// The greater and the lesser, or NaN if either is. They also take integers.
Expr maximum(const Expr& a, const Expr& b);
Expr minimum(const Expr& a, const Expr& b);
Expr clip(const Expr& x, const Expr& low, const Expr& high);

Expr square(const Expr& x);
Expr sign(const Expr& x);  ///< Also of integers.
Expr ceil(const Expr& x);
Expr trunc(const Expr& x);
Expr fmod(const Expr& x, const Expr& y);  ///< With the sign of x.

/// x / y correctly rounded, which a GPU's division is not. For quotients that are then made whole.
Expr exact_quotient(const Expr& x, const Expr& y);

/// The i32 nearest to an f32, ties to even, clamped to [low, high]. Those are whole, within ±2^22.
Expr nearest_integer(const Expr& x, const Expr& low, const Expr& high);

/// The i32 nearest to the `exact_quotient` of two f32, ties to even, clamped to [low, high]. Those
/// are whole f32, within ±2048. It takes about a quarter of the instructions if `y` is a constant.
Expr rounded_quotient(const Expr& x, const Expr& y, const Expr& low, const Expr& high);

/// The square root, which is exact if it is whole. A GPU's may be just below.
Expr exact_root(const Expr& x);

/// The square root of an integer of any width, rounded down.
Expr integer_root(const Expr& x);

Expr exp(const Expr& x);
Expr expm1(const Expr& x);
Expr log(const Expr& x);
Expr log1p(const Expr& x);
Expr pow(const Expr& base, const Expr& exponent);

Expr sin(const Expr& x);
Expr cos(const Expr& x);
Expr tan(const Expr& x);
Expr asin(const Expr& x);
Expr acos(const Expr& x);
Expr atan(const Expr& x);

Expr sinh(const Expr& x);
Expr cosh(const Expr& x);
Expr tanh(const Expr& x);
Expr asinh(const Expr& x);
Expr acosh(const Expr& x);
Expr atanh(const Expr& x);

Expr sigmoid(const Expr& x);
Expr erf(const Expr& x);

/// The chance that a standard normal variable is below x. Its error is absolute, and not relative.
Expr normal_cdf(const Expr& x);

}  // namespace tilewright

// Each function evaluates a polynomial where the textbook formula would cancel, and selects between
// the two without branching. The polynomials are minimax fits of the relative error. Argument
// reduction is done in integers, because GPU compilers reassociate floats.
#include "core/math.h"

#include <initializer_list>
#include <limits>
#include <numbers>

#include "core/error.h"
#include "core/f64_call.h"

namespace tilewright {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;
using std::numbers::pi;

/// Added to a smaller number, this leaves the nearest whole one in the low bits of the sum. GPUs
/// add up to eight times as fast as they round or convert.
constexpr double kRoundsToWhole = 0x1.8p23;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

constexpr int kFractionBits = 23;
constexpr int64_t kImplicitOne = int64_t{1} << kFractionBits;

/// `function` is the f32 form of the one called `name`.
Expr in_f32(MathFunction name, const Expr& x, Expr (*function)(const Expr&)) {
  return x.dtype() == f64 ? f64_call(name, {x}) : cast(x.dtype(), function(cast(f32, x)));
}

/// Coefficients start with the constant term.
Expr polynomial(const Expr& x, std::initializer_list<double> coefficients) {
  auto coefficient = std::rbegin(coefficients);
  Expr sum = constant(f32, *coefficient);
  while (++coefficient != std::rend(coefficients)) sum = sum * x + *coefficient;
  return sum;
}

Expr odd_polynomial(const Expr& x, std::initializer_list<double> coefficients) {
  return x * polynomial(x * x, coefficients);
}

Expr negate_if(const Expr& condition, const Expr& x) { return select(condition, -x, x); }
Expr nan_unless(const Expr& condition, const Expr& x) { return select(condition, x, kNan); }

/// The bits of |x|, which are ordered as the magnitudes are, with NaN above infinity.
Expr magnitude_bits(const Expr& x) {
  if (x.dtype() == f64) return bitcast(u64, x) & INT64_MAX;
  return bitcast(u32, cast(f32, x)) & INT32_MAX;
}

int64_t infinity_bits(DType dtype) { return dtype == f64 ? int64_t{0x7ff} << 52 : 0x7f800000; }

Expr is_finite(const Expr& x) { return magnitude_bits(x) < infinity_bits(x.dtype()); }

/// `keeps_nan` is Op::maximum or Op::minimum, and `plain` is what the device has for it.
Expr extreme(Op keeps_nan, Expr (*plain)(const Expr&, const Expr&), const Expr& a, const Expr& b) {
  const Expr either = plain(a, b);
  const DType dtype = either.dtype();
  if (!is_float(dtype)) return either;
  const auto typed = [&](const Expr& x) {
    return x.is_constant() ? constant(dtype, x.number().value_or(0)) : x;
  };
  if (dtype != f64) return make(keeps_nan, dtype, {typed(a), typed(b)});
  return select(is_nan(typed(a)), a, select(is_nan(typed(b)), b, either));
}

/// |x| = significand * 2^(exponent - 150).
struct Parts {
  Expr significand;
  Expr exponent;
};

Parts parts_of(const Expr& x) {
  const Expr bits = magnitude_bits(x);
  const Expr exponent = max(bits >> kFractionBits, 1);
  return {.significand = bits - ((exponent - 1) << kFractionBits), .exponent = exponent};
}

/// a * b % m, all of 24 bits. The quotient in floats is off by less than 16, and the low word of
/// what it leaves is exact.
Expr multiply_modulo(const Expr& a, const Expr& b, const Expr& m) {
  const Expr quotient = cast(u32, cast(f32, a) * cast(f32, b) / cast(f32, m));
  return (a * b - quotient * m + m * 16) % m;
}

/// 2^n % m, for n below 256.
Expr power_of_two_modulo(const Expr& n, const Expr& m) {
  Expr power = (integer_constant(u32, 1) << (n >> 3)) % m;
  for (int bit = 2; bit >= 0; --bit) {
    power = (multiply_modulo(power, power, m) << ((n >> bit) & 1)) % m;
  }
  return power;
}

/// log(1 + x) = 2 atanh(x / (2 + x)), for x in [-1/2, 1].
Expr log1p_near_zero(const Expr& x) {
  return odd_polynomial(x / (x + 2.0), {2, 0.666663148, 0.400249068, 0.279606428, 0.28178178});
}

/// log(x), given also as 1 + excess. The built-in has a small absolute error only, near 1.
Expr logarithm(const Expr& x, const Expr& excess) {
  const Expr general = select(x > 0.0, log2(x) * ln2, nan_unless(x == 0.0, -kInfinity));
  return select((x >= 0.5) & (x <= 2.0), log1p_near_zero(excess), general);
}

/// x^n, for a u32 n below 2^bits.
Expr whole_power(Expr x, const Expr& n, int bits) {
  Expr power = constant(f32, 1);
  for (int bit = 0; bit < bits; ++bit, x = x * x) {
    power = select(((n >> bit) & 1) == 1, power * x, power);
  }
  return power;
}

Expr power(const Expr& x, const Expr& y) {
  // Small whole powers are products, so that 3^6 is exactly 729.
  constexpr int kWholeBits = 5;
  constexpr double kWholeLimit = 1 << kWholeBits;
  const Expr whole = floor(y) == y;
  const Expr small = whole & (abs(y) < kWholeLimit);
  const Expr count = cast(u32, select(small, abs(y), 0.0));
  const Expr product = whole_power(select(y < 0.0, 1.0 / x, x), count, kWholeBits);
  if (small.is(1)) return product;
  if (y.is_constant() && y.number() == 0.5) return sqrt(x);
  if (y.is_constant() && y.number() == -0.5) return rsqrt(x);

  const Expr magnitude = select(abs(x) == 1.0, 1.0, exp(y * log(abs(x))));
  const Expr odd = whole & (floor(y * 0.5) != y * 0.5);
  const Expr imaginary = (x < 0.0) & is_finite(x) & !whole;
  const Expr general = nan_unless(!imaginary, negate_if(odd & (x < 0.0), magnitude));
  return select(small, product, select((y == 0.5) & (x > 0.0), exact_root(x), general));
}

/// |x| / 2π, modulo 1, in units of 2^-64. Of the binary expansion of 1 / 2π, the bits before the
/// window that the exponent picks only add whole turns.
Expr turns(const Expr& x) {
  static constexpr std::uint32_t kExpansion[] = {0,          0x28be60db, 0x9391054a, 0x7f09d5f4,
                                                 0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea};
  const Expr bits = magnitude_bits(x);
  const Expr start = max(bits >> kFractionBits, 118) - 118;
  const auto word = [&](int offset) {
    Expr picked = integer_constant(u32, kExpansion[offset]);
    for (int i = 1; i <= 4; ++i) picked = select(start >= 32 * i, kExpansion[offset + i], picked);
    return picked;
  };
  const auto window = [&](int offset) {
    const Expr shift = start & 31;
    return (word(offset) << shift) | (word(offset + 1) >> 1 >> (31 - shift));
  };
  const Expr significand = (bits & (kImplicitOne - 1)) | kImplicitOne;
  const Expr carry = cast(u32, cast(f32, significand) * cast(f32, window(2)) * 0x1p-32);
  return cast(u64, significand) * ((cast(u64, window(0)) << 32) | cast(u64, window(1))) +
         cast(u64, carry);
}

/// |x| = quadrant * π/2 + r modulo 2π, with the sine and cosine of r, which is within π/4 of 0.
struct Angle {
  Expr quadrant;
  Expr sine;
  Expr cosine;
};

Angle reduce_angle(const Expr& x) {
  const Expr fraction = turns(x);
  const Expr high = cast(u32, fraction >> 32);
  const Expr low = cast(u32, fraction);
  const Expr rest =
      cast(f32, bitcast(i32, (high << 2) | (low >> 30))) * 0x1p-32 + cast(f32, low << 2) * 0x1p-64;
  const Expr small = abs(x) < pi / 4;
  const Expr r = select(small, abs(x), nan_unless(is_finite(x), rest * (pi / 2)));
  return {.quadrant = select(small, 0, (high + (1 << 29)) >> 30),
          .sine = odd_polynomial(r, {1, -0.166666502, 0.00833201659, -0.000195018347}),
          .cosine = polynomial(r * r, {1, -0.5, 0.0416666132, -0.00138865293, 2.43726894e-5})};
}

/// sin(|x| + quarter_turns * π/2).
Expr shifted_sine(const Expr& x, int quarter_turns) {
  const Angle angle = reduce_angle(x);
  const Expr quadrant = angle.quadrant + quarter_turns;
  return negate_if((quadrant & 2) == 2, select((quadrant & 1) == 1, angle.cosine, angle.sine));
}

/// atan(rise / run), where neither is negative.
Expr slope_angle(const Expr& rise, const Expr& run) {
  const Expr steep = rise > run;
  const Expr angle = odd_polynomial(select(steep, run, rise) / select(steep, rise, run),
                                    {1, -0.333330734, 0.199926206, -0.142036518, 0.106409583,
                                     -0.0750433985, 0.0426920013, -0.016068901, 0.0028499528});
  return select(steep, pi / 2 - angle, angle);
}

/// e^|x| / 2, which is finite as long as sinh and cosh are.
Expr half_exp(const Expr& x) { return exp2(abs(x) * log2e - 1.0); }

/// log(x + sqrt(x² ± 1)), given that sum less 1, which may have overflowed for a large x.
Expr area(const Expr& x, const Expr& excess) {
  return select(x > 4096.0, (log2(x) + 1.0) * ln2, log1p(excess));
}

}  // namespace

Expr is_nan(const Expr& x) { return magnitude_bits(x) > infinity_bits(x.dtype()); }
Expr is_infinite(const Expr& x) { return magnitude_bits(x) == infinity_bits(x.dtype()); }

Expr maximum(const Expr& a, const Expr& b) { return extreme(Op::maximum, max, a, b); }
Expr minimum(const Expr& a, const Expr& b) { return extreme(Op::minimum, min, a, b); }

Expr clip(const Expr& x, const Expr& low, const Expr& high) {
  return minimum(maximum(x, low), high);
}

Expr square(const Expr& x) { return x * x; }
Expr ceil(const Expr& x) { return -floor(-x); }
Expr trunc(const Expr& x) { return select(x < 0.0, ceil(x), floor(x)); }

Expr sign(const Expr& x) {
  if (is_unsigned(x.dtype())) return min(x, 1);
  return select(x > 0, constant(x.dtype(), 1), select(x < 0, constant(x.dtype(), -1), x));
}

Expr fmod(const Expr& x, const Expr& y) {
  if (x.dtype() == f64) return f64_call(MathFunction::fmod, {x, cast(f64, y)});
  const Parts a = parts_of(cast(f32, x));
  const Parts b = parts_of(cast(f32, y));
  const Expr scale = power_of_two_modulo((a.exponent - b.exponent) & 255, b.significand);
  const Expr units = multiply_modulo(a.significand % b.significand, scale, b.significand);
  // Scaled by 2^-23 in its bits: a compiler would multiply in an order that overflows.
  constexpr int64_t kScale = kFractionBits * kImplicitOne;
  const Expr fraction = bitcast(f32, max(bitcast(u32, cast(f32, units)), kScale) - kScale);
  const Expr rest = fraction * bitcast(f32, b.exponent << kFractionBits);
  const Expr result = select(abs(x) < abs(y), cast(f32, x), negate_if(x < 0.0, rest));
  return cast(x.dtype(), nan_unless(is_finite(x) & !is_nan(y) & (y != 0.0), result));
}

Expr exact_quotient(const Expr& x, const Expr& y) {
  if (x.dtype() != f32 || (x.is_constant() && y.is_constant())) return x / y;
  const Parts a = parts_of(x);
  const Parts b = parts_of(y);
  const Expr halved = cast(u32, a.significand < b.significand);
  const Expr dividend = a.significand << halved;
  // As in multiply_modulo, the low word of the remainder corrects an estimate in floats.
  const Expr least = cast(u32, cast(f32, dividend) * 0x1p23 / cast(f32, b.significand)) - 16;
  const Expr rest = (dividend << kFractionBits) - least * b.significand;
  const Expr significand = least + (rest * 2 + b.significand) / (b.significand * 2);
  const Expr exponent = a.exponent - b.exponent - halved + 126;
  const Expr magnitude = bitcast(f32, (exponent << kFractionBits) + significand);
  const Expr normal = (min(a.significand, b.significand) >= kImplicitOne) &
                      (max(a.exponent, b.exponent) < 255) & (exponent < 254);
  return select(normal, negate_if((x < 0.0) ^ (y < 0.0), magnitude), x / y);
}

Expr nearest_integer(const Expr& x, const Expr& low, const Expr& high) {
  return bitcast(i32, clamp(x, low, high) + kRoundsToWhole) - bitcast(i32, Expr(kRoundsToWhole));
}

// A rough quotient finds the two whole numbers to choose between. The tie between them has so few
// bits that its remainder is exact, with or without fused multiply-adds.
Expr rounded_quotient(const Expr& x, const Expr& y, const Expr& low, const Expr& high) {
  const auto masked = [](const Expr& value, int64_t mask) { return bitcast(u32, value) & mask; };
  constexpr int64_t kExponent = 0x7f800000;

  // Scaled by a power of 2, the divisor is positive and near 1, so nothing below underflows.
  const Expr inverse_power = 0x7f000000 - min(masked(y, kExponent), 0x7e800000);
  const Expr unit = bitcast(f32, masked(y, 0x80000000) | inverse_power);
  const Expr divisor = y * unit;
  const Expr dividend = fence(x * unit, Fence::value);

  // The sum's last bit is worth a half, so setting it gives the nearest tie.
  const Expr quotient = clamp(dividend * (1.0 / divisor), low, high - 0.5);
  const Expr halves = bitcast(u32, quotient + kRoundsToWhole / 2) | 1;
  const Expr tie = fence(bitcast(f32, halves) - kRoundsToWhole / 2, Fence::value);
  const Expr upper_bits = bitcast(f32, masked(divisor, 0xfffff000));
  const Expr rough = fence(dividend - tie * upper_bits, Fence::value);
  const Expr remainder =
      fence(rough - tie * fence(divisor - upper_bits, Fence::value), Fence::value);

  // Within half a unit in the last place, a quotient rounds to the tie, and so to the even side.
  const Expr margin = bitcast(f32, masked(tie, kExponent)) * (divisor * 0x1p-24);
  const Expr whole = (bitcast(i32, halves) - bitcast(i32, Expr(kRoundsToWhole / 2))) >> 1;
  const Expr threshold = bitcast(f32, bitcast(u32, margin) | bitcast(u32, whole) << 31);
  return whole + cast(i32, remainder > threshold);
}

Expr exact_root(const Expr& x) {
  const Expr whole = round(sqrt(x));
  return select(whole * whole == x, whole, sqrt(x));
}

Expr integer_root(const Expr& x) {
  const Expr n = cast(u64, max(x, 0));
  // One step of Newton's method brings the estimate in floats to within 1 of the root.
  const Expr estimate = max(sqrt(cast(f32, n)), 1.0);
  const Expr rough = cast(u64, estimate);
  const Expr step = floor(cast(f32, cast(i64, n - rough * rough)) / (2.0 * estimate));
  const Expr near = min(rough + cast(u64, cast(i32, step)), UINT32_MAX);
  const Expr below = near - cast(u64, near * near > n);
  return cast(x.dtype(), below + cast(u64, n - below * below > below * 2));
}

Expr exp(const Expr& x) {
  return in_f32(MathFunction::exp, x, [](const Expr& v) { return exp2(v * log2e); });
}

Expr expm1(const Expr& x) {
  return in_f32(MathFunction::expm1, x, [](const Expr& v) {
    const Expr series =
        v * polynomial(v, {1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320});
    return select(abs(v) < 0.5, series, exp(v) - 1.0);
  });
}

Expr log(const Expr& x) {
  return in_f32(MathFunction::log, x, [](const Expr& v) { return logarithm(v, v - 1.0); });
}

Expr log1p(const Expr& x) {
  return in_f32(MathFunction::log1p, x, [](const Expr& v) { return logarithm(v + 1.0, v); });
}

Expr pow(const Expr& base, const Expr& exponent) {
  if (base.dtype() == f64) return f64_call(MathFunction::pow, {base, cast(f64, exponent)});
  return cast(base.dtype(), power(cast(f32, base), cast(f32, exponent)));
}

Expr sin(const Expr& x) {
  return in_f32(MathFunction::sin, x,
                [](const Expr& v) { return negate_if(v < 0.0, shifted_sine(v, 0)); });
}

Expr cos(const Expr& x) {
  return in_f32(MathFunction::cos, x, [](const Expr& v) { return shifted_sine(v, 1); });
}

Expr tan(const Expr& x) {
  return in_f32(MathFunction::tan, x, [](const Expr& v) { return sin(v) / cos(v); });
}

Expr asin(const Expr& x) {
  return in_f32(MathFunction::asin, x, [](const Expr& v) {
    const Expr angle = slope_angle(abs(v), sqrt((1.0 - v) * (1.0 + v)));
    return nan_unless(abs(v) <= 1.0, negate_if(v < 0.0, angle));
  });
}

Expr acos(const Expr& x) {
  return in_f32(MathFunction::acos, x, [](const Expr& v) {
    return nan_unless(abs(v) <= 1.0, 2.0 * slope_angle(sqrt(1.0 - v), sqrt(1.0 + v)));
  });
}

Expr atan(const Expr& x) {
  return in_f32(MathFunction::atan, x, [](const Expr& v) {
    return nan_unless(!is_nan(v), negate_if(v < 0.0, slope_angle(abs(v), 1.0)));
  });
}

Expr sinh(const Expr& x) {
  return in_f32(MathFunction::sinh, x, [](const Expr& v) {
    const Expr series =
        odd_polynomial(v, {1, 0.166666664, 0.00833335259, 0.000198358128, 2.81852245e-6});
    return select(abs(v) < 1.0, series, negate_if(v < 0.0, half_exp(v) - 0.25 / half_exp(v)));
  });
}

Expr cosh(const Expr& x) {
  return in_f32(MathFunction::cosh, x,
                [](const Expr& v) { return half_exp(v) + 0.25 / half_exp(v); });
}

Expr tanh(const Expr& x) {
  return in_f32(MathFunction::tanh, x, [](const Expr& v) {
    const Expr series =
        odd_polynomial(v, {1, -0.333330695, 0.133247804, -0.0529861325, 0.0171351064});
    return select(abs(v) >= 0.5, 1.0 - 2.0 / (exp2(v * (2 * log2e)) + 1.0), series);
  });
}

Expr asinh(const Expr& x) {
  return in_f32(MathFunction::asinh, x, [](const Expr& v) {
    return negate_if(v < 0.0, area(abs(v), abs(v) + v * v / (sqrt(v * v + 1.0) + 1.0)));
  });
}

Expr acosh(const Expr& x) {
  return in_f32(MathFunction::acosh, x, [](const Expr& v) {
    return nan_unless(v >= 1.0, area(v, v - 1.0 + sqrt((v - 1.0) * (v + 1.0))));
  });
}

Expr atanh(const Expr& x) {
  return in_f32(MathFunction::atanh, x, [](const Expr& v) {
    return negate_if(v < 0.0, 0.5 * log1p(2.0 * abs(v) / (1.0 - abs(v))));
  });
}

Expr sigmoid(const Expr& x) {
  return in_f32(MathFunction::sigmoid, x,
                [](const Expr& v) { return 1.0 / (exp2(v * -log2e) + 1.0); });
}

Expr erf(const Expr& x) {
  return in_f32(MathFunction::erf, x, [](const Expr& v) {
    const Expr series = odd_polynomial(v, {1.12837902, -0.376107346, 0.112456332, -0.0243894006});
    // Fitted on [1/2, 4]. It keeps falling beyond, so nothing needs clamping.
    const Expr log2_erfc = polynomial(abs(v), {-0.000342244785, -1.62579213, -0.923329793,
                                               -0.143506708, 0.0270251283, -0.00246955962});
    return select(abs(v) >= 0.5, negate_if(v < 0.0, 1.0 - exp2(log2_erfc)), series);
  });
}

Expr normal_cdf(const Expr& x) {
  return in_f32(MathFunction::normal_cdf, x, [](const Expr& v) {
    // Fitted on [0, 6.5]. It keeps falling beyond.
    const Expr tail = exp2(
        polynomial(abs(v), {-1, -1.1511064, -0.459194089, -0.0525492634, 0.00715326688,
                            -0.000214552805, -0.000150817784, 3.13293894e-05, -2.11736496e-06}));
    return select(v < 0.0, tail, 1.0 - tail);
  });
}

}  // namespace tilewright

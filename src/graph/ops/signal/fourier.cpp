// A transform whose length has small factors is a fast one, in workgroup memory. Any other short
// one is a matrix product. A long one is split into two shorter ones, after Cooley and Tukey. A
// long one of prime length cannot be split, and becomes a convolution of a length that can, after
// Bluestein.
#include "graph/ops/signal/fourier.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/ops.h"

namespace tilewright {
namespace {

/// A transform of up to this length is as quick as a product, which fuses better.
constexpr int64_t kShortLength = 32;

/// An invocation holds this many points at most.
constexpr int64_t kLargestRadix = 16;

constexpr int64_t kLongestProduct = 1024;

/// A prime length stays one product for longer, as the other way takes seconds to compile.
constexpr int64_t kLongestPrimeProduct = 2048;

/// cos(2π * step / steps), with its zeros and symmetries exact.
double cosine_of_fraction(int64_t step, int64_t steps) {
  const int64_t nearest = std::min(step % steps, steps - step % steps);
  return std::sin(std::numbers::pi * static_cast<double>(steps - 4 * nearest) /
                  static_cast<double>(2 * steps));
}

using Power = std::function<int64_t(int64_t k)>;

template <class Real>
Value phasors_as(DType dtype, int64_t count, int64_t steps, const Power& power) {
  std::vector<Real> parts;
  for (int64_t k = 0; k < count; ++k) {
    const int64_t step = power(k) % steps;
    parts.push_back(static_cast<Real>(cosine_of_fraction(step, steps)));
    parts.push_back(static_cast<Real>(cosine_of_fraction(4 * step + steps, 4 * steps)));
  }
  return from_bytes({dtype, {count, 2}}, std::as_bytes(std::span(parts)));
}

/// exp(-2πi power(k) / steps) for each k below `count`, as [count, 2].
Value phasors(DType dtype, int64_t count, int64_t steps, const Power& power) {
  return dtype == f64 ? phasors_as<double>(f64, count, steps, power)
                      : phasors_as<float>(f32, count, steps, power);
}

Value roots_of_unity(DType dtype, int64_t length) {
  return phasors(dtype, length, length, std::identity());
}

/// Multiplying by a complex number is a 2×2 matrix on real (0) and imaginary (1) parts. This is its
/// entry that takes part `from` to part `to`, for row `power` of `roots`.
Expr root_factor(Reader& read, const Value& roots, const Expr& power, const Expr& from,
                 const Expr& to) {
  const Expr factor = read(roots, {power % roots.dim(0).expr(), (from + to) % 2});
  return select(to < from, -factor, factor);
}

/// The greatest factor that is no more than the square root.
int64_t balanced_factor(int64_t length) {
  auto factor = static_cast<int64_t>(std::sqrt(length));
  while (length % factor != 0) --factor;
  return factor;
}

/// What is left of `length` without its prime factors up to `largest`, which are added to `primes`.
int64_t without_factors(int64_t length, int64_t largest, std::vector<int64_t>& primes) {
  for (int64_t factor = 2; factor <= largest; ++factor) {
    for (; length % factor == 0; length /= factor) primes.push_back(factor);
  }
  return length;
}

/// Few and like factors of `length`, in rising order. There are none if a prime is too large.
Shape radices_of(int64_t length) {
  std::vector<int64_t> primes;
  if (without_factors(length, kLargestRadix, primes) > 1) return {};
  for (std::size_t steps = 1;; ++steps) {
    std::vector<int64_t> radices(steps, 1);
    for (std::size_t i = primes.size(); i-- > 0;) *std::ranges::min_element(radices) *= primes[i];
    std::ranges::sort(radices);
    if (radices.back() <= kLargestRadix) return shape_from(radices);
  }
}

/// The least length from `least` on that has no prime factor but 2, 3 and 5.
int64_t smooth_length(int64_t least) {
  for (std::vector<int64_t> primes; without_factors(least, 5, primes) > 1; primes.clear()) ++least;
  return least;
}

Value conjugate(const Value& x) {
  return generate(x.shape(), [&](Reader& read, const Position& at) {
    return select(at.back() < 1, read(x, at), -read(x, at));
  });
}

/// Each element of `x` times the complex number in the row of `factors` that `row_at` gives for it.
Value multiply_by(const Value& x, const Value& factors,
                  const std::function<Expr(const Position&)>& row_at) {
  return generate(replaced(x.shape(), 3, 2), [&](Reader& read, const Position& at) {
    const auto share = [&](int from) {
      return read(x, replaced(at, 3, from)) * root_factor(read, factors, row_at(at), from, at[3]);
    };
    return x.dim(3) == 1 ? share(0) : share(0) + share(1);
  });
}

Value multiply_by(const Value& x, const Value& factors) {
  return multiply_by(x, factors, [](const Position& at) { return at[1]; });
}

Value fourier_node(const Values& inputs, int64_t bins, Shape radices) {
  const Value& x = inputs[0];
  return Value({.primitive = Primitive::fourier,
                .type = {f32, {x.dim(0), bins, x.dim(2), 2}},
                .inputs = inputs,
                .window = std::move(radices)});
}

/// Makes transforms of [rows, length, columns, parts], for a device.
class Transformer {
 public:
  /// A workgroup can hold that many points.
  explicit Transformer(int64_t points) : points_(points) {}

  Value operator()(const Value& x, int64_t bins) const {
    const int64_t length = x.dim(1).fixed();
    if (length > kShortLength && length <= points_) {
      if (const Shape radices = radices_of(length); !radices.empty())
        return fourier_node({x, roots_of_unity(f32, length)}, bins, radices);
    }
    if (length <= kLongestProduct) return by_product(x, length, bins);
    const int64_t factor = balanced_factor(length);
    if (factor > 1) return by_splitting(x, factor, length / factor, bins);
    return length <= kLongestPrimeProduct ? by_product(x, length, bins) : by_chirp(x, length, bins);
  }

 private:
  static Value by_product(const Value& x, int64_t length, int64_t bins) {
    const Dim parts = x.dim(3);
    const Value roots = roots_of_unity(x.dtype(), length);
    const Value matrix = generate({length, parts, bins, 2}, [&](Reader& read, const Position& at) {
      return root_factor(read, roots, at[0] * at[2], at[1], at[3]);
    });
    const Value rows = contract(reshape(swap_axes(x, 1, 2), {x.dim(0) * x.dim(2), parts * length}),
                                reshape(matrix, {parts * length, bins * 2}));
    return swap_axes(reshape(rows, {x.dim(0), x.dim(2), bins, 2}), 1, 2);
  }

  Value by_splitting(const Value& x, int64_t first, int64_t second, int64_t bins) const {
    const auto [rows, length, columns, parts] = x.dims<4>();
    const Value partial = (*this)(reshape(x, {rows, first, second * columns, parts}), first);
    const Value twiddles = phasors(x.dtype(), first * second, first * second,
                                   [&](int64_t k) { return k / second * (k % second); });
    const Expr width = columns.expr();
    const Value twiddled = multiply_by(
        partial, twiddles, [&](const Position& at) { return at[1] * second + at[2] / width; });
    const Value turned = swap_axes(reshape(twiddled, {rows, first, second, columns, 2}), 1, 2);
    const int64_t wanted = (bins + first - 1) / first;
    const Value all = (*this)(reshape(turned, {rows, second, first * columns, 2}), wanted);
    return slice(reshape(all, {rows, wanted * first, columns, 2}), 1, 0, bins);
  }

  /// As jk = (j² + k² - (k - j)²) / 2, the transform is a product with the chirp exp(-πi k² /
  /// length), a convolution with its conjugate, and a product with it again.
  Value by_chirp(const Value& x, int64_t length, int64_t bins) const {
    const int64_t padded = smooth_length(2 * length - 1);
    const auto transform = [&](const Value& rows, int64_t wanted) {
      return (*this)(pad(rows, {0, 0, 0, 0}, {0, padded - rows.dim(1), 0, 0}), wanted);
    };
    const Value chirp = phasors(x.dtype(), length, 2 * length, [](int64_t k) { return k * k; });
    const Value filter = generate({1, padded, 1, 2}, [&](Reader& read, const Position& at) {
      return read.padded(chirp, {min(at[1], padded - at[1]), at[3]});
    });
    // The inverse transform's division comes here, which keeps every step within the range of f16.
    const Value response = reshape(transform(conjugate(filter), padded), {padded, 2}) / padded;
    const Value spectrum = multiply_by(transform(multiply_by(x, chirp), padded), response);
    return multiply_by(conjugate(transform(conjugate(spectrum), bins)), chirp);
  }

  int64_t points_;
};

}  // namespace

Value fourier_transform(const Value& x, int64_t length, int64_t bins) {
  constexpr int64_t kLongest = 1 << 26;
  if (length < 1 || length > kLongest) reject("a transform cannot have length {}", length);
  if (x.rank() < 2 || (x.dim(-1) != 1 && x.dim(-1) != 2)) {
    reject("a signal's last axis must have size 1 or 2, but it is {}", x.type());
  }
  const Shape batch = part(x.shape(), 0, x.rank() - 2);
  const Value rows = pad(reshape(widen(x), {product(batch), x.dim(-2), 1, x.dim(-1)}), {0, 0, 0, 0},
                         {0, length - x.dim(-2), 0, 0});
  const Shape shape = joined(batch, {bins, 2});
  if (product(shape) == 0) return zeros(rows.dtype(), shape);
  const Value fixed = reshape(rows, {rows.dim(0), length, 1, x.dim(-1).fixed()});
  const bool may_be_fast = rows.dtype() == f32 && length > kShortLength;
  return reshape(may_be_fast ? fourier_node({fixed}, bins, {}) : Transformer(0)(fixed, bins),
                 shape);
}

Value fit_fourier(const Value& node, const Capabilities& caps) {
  const Transformer transform(caps.workgroups ? caps.shared_bytes / kFourierPointBytes : 0);
  return transform(node->inputs[0], node.dim(1).fixed());
}

Value inverse_fourier_transform(const Value& x, int64_t length) {
  return conjugate(fourier_transform(conjugate(x), length, length)) / length;
}

}  // namespace tilewright

// A short transform is one matrix product, which is what a GPU does best. A long one is split into
// two shorter ones, after Cooley and Tukey.
#include "graph/ops/fourier.h"

#include <cmath>
#include <numbers>

#include "graph/ops.h"

namespace tilewright {
namespace {

constexpr int64_t kLongestProduct = 1024;

/// cos(2π * step / steps), with its zeros and symmetries exact.
double cosine_of_turn(int64_t step, int64_t steps) {
  const int64_t nearest = std::min(step % steps, steps - step % steps);
  return std::sin(std::numbers::pi * static_cast<double>(steps - 4 * nearest) /
                  static_cast<double>(2 * steps));
}

template <class Real>
Value roots_as(DType dtype, int64_t length) {
  std::vector<Real> parts;
  for (int64_t i = 0; i < length; ++i) {
    parts.push_back(static_cast<Real>(cosine_of_turn(i, length)));
    parts.push_back(static_cast<Real>(cosine_of_turn(4 * i + length, 4 * length)));
  }
  return from_bytes({dtype, {length, 2}}, std::as_bytes(std::span(parts)));
}

/// exp(-2πi k / length) for each k, as [length, 2].
Value roots_of_unity(DType dtype, int64_t length) {
  return dtype == f64 ? roots_as<double>(f64, length) : roots_as<float>(f32, length);
}

/// What part `from` of a complex number gives to part `to` when it is multiplied by a root.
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

// These take [rows, length, parts].
Value by_product(const Value& x, int64_t length, int64_t bins) {
  const Dim parts = x.dim(2);
  const Value roots = roots_of_unity(x.dtype(), length);
  const Value matrix = generate({length, parts, bins, 2}, [&](Reader& read, const Position& at) {
    return root_factor(read, roots, at[0] * at[2], at[1], at[3]);
  });
  return contract(reshape(x, {x.dim(0), parts * length}),
                  reshape(matrix, {parts * length, bins * 2}));
}

Value by_splitting(const Value& x, int64_t first, int64_t second) {
  const Value columns = swap_axes(reshape(x, {x.dim(0), first, second, x.dim(2)}), 1, 2);
  const Value partial = fourier_transform(columns, first, first);
  const Value roots = roots_of_unity(x.dtype(), first * second);
  const Value turned =
      generate({x.dim(0), first, second, 2}, [&](Reader& read, const Position& at) {
        const auto share = [&](int from) {
          return read(partial, {at[0], at[2], at[1], from}) *
                 root_factor(read, roots, at[1] * at[2], from, at[3]);
        };
        return share(0) + share(1);
      });
  return reshape(swap_axes(fourier_transform(turned, second, second), 1, 2),
                 {x.dim(0), first * second, 2});
}

Value conjugate(const Value& x) {
  return generate(x.shape(), [&](Reader& read, const Position& at) {
    return select(at.back() < 1, read(x, at), -read(x, at));
  });
}

}  // namespace

Value fourier_transform(const Value& x, int64_t length, int64_t bins) {
  constexpr int64_t kLongest = 1 << 26;
  if (length < 1 || length > kLongest) reject("a transform cannot have length {}", length);
  if (x.rank() < 2 || (x.dim(-1) != 1 && x.dim(-1) != 2)) {
    reject("a signal's last axis must have size 1 or 2, but it is {}", x.type());
  }
  const Shape batch = part(x.shape(), 0, x.rank() - 2);
  const Value rows = pad(reshape(widen(x), {product(batch), x.dim(-2), x.dim(-1)}), {0, 0, 0},
                         {0, length - x.dim(-2), 0});
  const int64_t factor = length > kLongestProduct ? balanced_factor(length) : 1;
  const Value terms = factor == 1 ? by_product(rows, length, bins)
                                  : slice(by_splitting(rows, factor, length / factor), 1, 0, bins);
  return reshape(terms, joined(batch, {bins, 2}));
}

Value inverse_fourier_transform(const Value& x, int64_t length) {
  return conjugate(fourier_transform(conjugate(x), length, length)) / length;
}

}  // namespace tilewright

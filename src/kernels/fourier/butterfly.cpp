#include "kernels/fourier/butterfly.h"

#include <cmath>
#include <numbers>

namespace tilewright {
namespace {

using Points = std::vector<Complex>;

Complex operator+(const Complex& a, const Complex& b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}
Complex operator-(const Complex& a, const Complex& b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}
Complex scaled(const Complex& a, double factor) { return {a.real * factor, a.imaginary * factor}; }

double angle_of(int step, int steps) { return 2 * std::numbers::pi * step / steps; }

/// `a` times exp(-2πi step / steps). Quarter turns are exact.
Complex rotated(Complex a, int step, int steps) {
  if (4 * step % steps != 0)
    return a * Complex{std::cos(angle_of(step, steps)), -std::sin(angle_of(step, steps))};
  for (int quarter = 0; quarter < 4 * step / steps; ++quarter) a = {a.imaginary, -a.real};
  return a;
}

/// Opposite points have conjugate factors, so their sums take the cosines and their differences the
/// sines.
Points of_odd_prime(const Points& x) {
  const int count = static_cast<int>(x.size());
  Points y(count, x[0]);
  for (int k = 1; 2 * k < count; ++k) {
    y[0] = y[0] + (x[k] + x[count - k]);
    Complex even = x[0];
    Complex odd;
    for (int j = 1; 2 * j < count; ++j) {
      even = even + scaled(x[j] + x[count - j], std::cos(angle_of(j * k, count)));
      const Complex term = scaled(x[j] - x[count - j], std::sin(angle_of(j * k, count)));
      odd = j == 1 ? term : odd + term;
    }
    y[k] = even + rotated(odd, 1, 4);
    y[count - k] = even - rotated(odd, 1, 4);
  }
  return y;
}

Points in_two_steps(const Points& x, int first, int second) {
  std::vector<Points> partial(first, Points(second));
  for (int j = 0; j < second; ++j) {
    Points column(first);
    for (int i = 0; i < first; ++i) column[i] = x[i * second + j];
    column = butterfly(column);
    for (int k = 0; k < first; ++k) partial[k][j] = rotated(column[k], j * k, first * second);
  }
  Points y(x.size());
  for (int k = 0; k < first; ++k) {
    const Points row = butterfly(partial[k]);
    for (int j = 0; j < second; ++j) y[k + j * first] = row[j];
  }
  return y;
}

}  // namespace

Complex operator*(const Complex& a, const Complex& b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

std::vector<Complex> butterfly(const std::vector<Complex>& points) {
  const int count = static_cast<int>(points.size());
  if (count == 2) return {points[0] + points[1], points[0] - points[1]};
  for (int factor = static_cast<int>(std::sqrt(count)); factor > 1; --factor) {
    if (count % factor == 0) return in_two_steps(points, factor, count / factor);
  }
  return of_odd_prime(points);
}

}  // namespace tilewright

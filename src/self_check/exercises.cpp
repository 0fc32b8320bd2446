// Operands are whole numbers and scales are powers of 2, so that sums are exact in any order, and
// only an exponential needs a tolerance. Sizes leave tiles partly empty.
#include "self_check/exercises.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/dtype.h"
#include "self_check/onnx_writer.h"

namespace tilewright {
namespace {

using Random = std::minstd_rand;
using Sizes = std::vector<int64_t>;

template <class T>
Tensor whole_numbers(Random& random, const Sizes& shape, int low, int high) {
  std::size_t count = 1;
  for (const int64_t size : shape) count *= size;
  std::vector<T> elements(count);
  for (T& element : elements)
    element = static_cast<T>(low + static_cast<int>(random() % (high - low + 1)));
  return {shape, elements};
}

Tensor small_floats(Random& random, const Sizes& shape) {
  return whole_numbers<float>(random, shape, -2, 2);
}

/// In f32 they have more bits than f16 holds, so that a driver which narrows them is found out.
Tensor activations(Random& random, const Sizes& shape, Precision precision) {
  return precision == Precision::f16 ? small_floats(random, shape)
                                     : whole_numbers<float>(random, shape, -4095, 4095);
}

template <class T>
Tensor scalar(T value) {
  return {{}, std::vector{value}};
}

/// The elements of a tensor, whatever their type, less a zero point.
std::vector<float> numbers_of(const Tensor& tensor, int zero = 0) {
  const auto convert = [&](auto elements) {
    std::vector<float> numbers(elements.begin(), elements.end());
    for (float& number : numbers) number -= static_cast<float>(zero);
    return numbers;
  };
  if (tensor.dtype() == u8) return convert(tensor.values<std::uint8_t>());
  if (tensor.dtype() == i8) return convert(tensor.values<std::int8_t>());
  return convert(tensor.values<float>());
}

struct ProductSizes {
  int64_t m, n, k;

  double element(std::span<const float> a, std::span<const float> b, int64_t index) const {
    double sum = 0;
    for (int64_t i = 0; i < k; ++i) sum += double{a[index / n * k + i]} * b[i * n + index % n];
    return sum;
  }
};

/// A product by weights, with a bias and a ReLU.
Sample dense(Random& random, ProductSizes sizes, Precision precision) {
  const Tensor x = activations(random, {sizes.m, sizes.k}, precision);
  const Tensor weights = small_floats(random, {sizes.k, sizes.n});
  const Tensor bias = small_floats(random, {sizes.n});
  OnnxWriter w;
  const std::string product = w.node("MatMul", {w.input(x), w.constant(weights)});
  const std::string y = w.node("Relu", {w.node("Add", {product, w.constant(bias)})});
  return {w.model(y), w.inputs(),
          [sizes, a = numbers_of(x), b = numbers_of(weights), c = numbers_of(bias)](int64_t i) {
            return std::max(sizes.element(a, b, i) + c[i % sizes.n], 0.0);
          }};
}

Sample product_of_inputs(Random& random, ProductSizes sizes, Precision precision) {
  const Tensor left = activations(random, {sizes.m, sizes.k}, precision);
  const Tensor right = small_floats(random, {sizes.k, sizes.n});
  OnnxWriter w;
  const std::string y = w.node("MatMul", {w.input(left), w.input(right)});
  return {w.model(y), w.inputs(), [sizes, a = numbers_of(left), b = numbers_of(right)](int64_t i) {
            return sizes.element(a, b, i);
          }};
}

constexpr std::uint8_t kZeroPoint = 117;

Sample integer_product(Random& random, ProductSizes sizes) {
  const Tensor x = whole_numbers<std::uint8_t>(random, {sizes.m, sizes.k}, 0, 255);
  const Tensor weights = whole_numbers<std::int8_t>(random, {sizes.k, sizes.n}, -128, 127);
  OnnxWriter w;
  const std::string y =
      w.node("MatMulInteger", {w.input(x), w.constant(weights), w.constant(scalar(kZeroPoint))});
  return {w.model(y), w.inputs(),
          [sizes, a = numbers_of(x, kZeroPoint), b = numbers_of(weights)](int64_t i) {
            return sizes.element(a, b, i);
          }};
}

/// Of 3×3 filters over one square image, with a border of zeros.
struct ConvolutionSizes {
  int64_t channels, filters, side;

  Sizes image() const { return {1, channels, side, side}; }
  Sizes weights() const { return {filters, channels, 3, 3}; }
  int64_t filter_of(int64_t index) const { return index / (side * side); }

  double element(std::span<const float> x, std::span<const float> w, int64_t index) const {
    double sum = 0;
    for (int64_t tap = 0; tap < channels * 9; ++tap) {
      const int64_t row = index / side % side + tap / 3 % 3 - 1;
      const int64_t column = index % side + tap % 3 - 1;
      if (std::min(row, column) < 0 || std::max(row, column) >= side) continue;
      sum += double{x[(tap / 9 * side + row) * side + column]} *
             w[filter_of(index) * channels * 9 + tap];
    }
    return sum;
  }
};

constexpr ConvolutionSizes kConvolution{.channels = 16, .filters = 40, .side = 9};

std::string convolve(OnnxWriter& w, const std::string& x, const std::string& weights) {
  return w.node("Conv", {x, weights}, {{"pads", Sizes{1, 1, 1, 1}}});
}

Sample convolution(Random& random, Precision precision) {
  const Tensor x = activations(random, kConvolution.image(), precision);
  const Tensor weights = small_floats(random, kConvolution.weights());
  OnnxWriter w;
  const std::string y = convolve(w, w.input(x), w.constant(weights));
  return {w.model(y), w.inputs(), [a = numbers_of(x), b = numbers_of(weights)](int64_t i) {
            return kConvolution.element(a, b, i);
          }};
}

/// In the QDQ form, with a scale for each filter.
Sample quantized_convolution(Random& random) {
  constexpr float kInputScale = 0.125F, kOutputScale = 512;
  const Tensor x = whole_numbers<std::uint8_t>(random, kConvolution.image(), 0, 255);
  const Tensor weights = whole_numbers<std::int8_t>(random, kConvolution.weights(), -127, 127);
  const Tensor scales = whole_numbers<float>(random, {kConvolution.filters}, 1, 2);
  OnnxWriter w;
  const std::string zero = w.constant(scalar(kZeroPoint));
  const std::string sums = convolve(
      w, w.node("DequantizeLinear", {w.input(x), w.constant(scalar(kInputScale)), zero}),
      w.node("DequantizeLinear", {w.constant(weights), w.constant(scales)}, {{"axis", 0}}));
  const std::string y = w.node("QuantizeLinear", {sums, w.constant(scalar(kOutputScale)), zero});
  return {
      w.model(y), w.inputs(),
      [a = numbers_of(x, kZeroPoint), b = numbers_of(weights), s = numbers_of(scales)](int64_t i) {
        const double real =
            kConvolution.element(a, b, i) * kInputScale * s[kConvolution.filter_of(i)];
        return std::clamp(std::nearbyint(real / kOutputScale) + kZeroPoint, 0.0, 255.0);
      }};
}

Sample attention(Random& random, int64_t rows, Precision precision) {
  constexpr int64_t kKeys = 75, kHead = 32;
  constexpr float kScale = 0.125F;
  const Tensor queries = small_floats(random, {1, rows, kHead});
  const Tensor keys = small_floats(random, {1, kKeys, kHead});
  const Tensor values = small_floats(random, {1, kKeys, kHead});
  OnnxWriter w;
  const std::string transposed = w.node("Transpose", {w.input(keys)}, {{"perm", Sizes{0, 2, 1}}});
  const std::string scores = w.node("MatMul", {w.input(queries), transposed});
  const std::string logits = w.node("Mul", {scores, w.constant(scalar(kScale))});
  const std::string y = w.node("MatMul", {w.node("Softmax", {logits}), w.input(values)});
  const auto expected = [q = numbers_of(queries), k = numbers_of(keys),
                         v = numbers_of(values)](int64_t i) {
    double sum = 0, total = 0;
    for (int64_t key = 0; key < kKeys; ++key) {
      double score = 0;
      for (int64_t d = 0; d < kHead; ++d) score += q[i / kHead * kHead + d] * k[key * kHead + d];
      sum += std::exp(score * kScale) * v[key * kHead + i % kHead];
      total += std::exp(score * kScale);
    }
    return sum / total;
  };
  // In f16, rounding the weights and rounding the result may each move it by 2^-10.
  return {w.model(y), w.inputs(), expected, precision == Precision::f16 ? 2e-3 : 1e-5};
}

Sample softmax(Random& random) {
  constexpr int64_t kLength = 300;
  const Tensor x = small_floats(random, {7, kLength});
  OnnxWriter w;
  const std::string y = w.node("Softmax", {w.input(x)});
  const auto expected = [logits = numbers_of(x)](int64_t i) {
    double total = 0;
    for (const double logit : std::span(logits).subspan(i / kLength * kLength, kLength))
      total += std::exp(logit);
    return std::exp(double{logits[i]}) / total;
  };
  return {w.model(y), w.inputs(), expected, 1e-6};
}

Sample row_sums(Random& random) {
  constexpr int64_t kLength = 20'000;
  const Tensor x = small_floats(random, {3, kLength});
  OnnxWriter w;
  const std::string y = w.node("ReduceSum", {w.input(x), w.constant(Tensor({1}, Sizes{1}))});
  return {w.model(y), w.inputs(), [terms = numbers_of(x)](int64_t row) {
            double sum = 0;
            for (const double term : std::span(terms).subspan(row * kLength, kLength)) sum += term;
            return sum;
          }};
}

Sample transposition(Random& random) {
  constexpr int64_t kRows = 70, kColumns = 44;
  const Tensor x = activations(random, {kRows, kColumns}, Precision::f32);
  OnnxWriter w;
  const std::string y = w.node("Transpose", {w.input(x)});
  return {w.model(y), w.inputs(), [elements = numbers_of(x)](int64_t i) {
            return elements[i % kRows * kColumns + i / kRows];
          }};
}

constexpr ProductSizes kProduct{.m = 70, .n = 72, .k = 136};
constexpr ProductSizes kOneRow{.m = 1, .n = 72, .k = 264};

/// `make` takes the random numbers, and then `arguments`.
auto with(auto make, auto... arguments) {
  return [=](Random& random, int64_t /*scale*/) { return make(random, arguments...); };
}

/// The same, with the sizes of a large product before the `arguments`.
auto large(auto make, auto... arguments) {
  return [=](Random& random, int64_t scale) {
    return make(random, ProductSizes{.m = 64 * scale, .n = 1024, .k = 1024}, arguments...);
  };
}

}  // namespace

std::vector<Exercise> exercises() {
  using enum Exercise::Kind;
  constexpr Precision kF32 = Precision::f32, kF16 = Precision::f16;
  return {
      {"transposition", every_form, kF32, with(transposition)},
      {"sums of rows", every_form, kF32, with(row_sums)},
      {"softmax", every_form, kF32, with(softmax)},
      {"f32 product by weights", every_form, kF32, with(dense, kProduct, kF32)},
      {"f32 product of one row", default_form, kF32, with(product_of_inputs, kOneRow, kF32)},
      {"f32 convolution", default_form, kF32, with(convolution, kF32)},
      {"f32 attention", every_form, kF32, with(attention, 37, kF32)},
      {"f16 product by weights", every_form, kF16, with(dense, kProduct, kF16)},
      {"f16 product of inputs", default_form, kF16, with(product_of_inputs, kProduct, kF16)},
      {"f16 product of one row", default_form, kF16, with(product_of_inputs, kOneRow, kF16)},
      {"f16 convolution", default_form, kF16, with(convolution, kF16)},
      {"f16 attention", every_form, kF16, with(attention, 37, kF16)},
      {"f16 attention of few queries", every_form, kF16, with(attention, 2, kF16)},
      {"int8 product by weights", every_form, kF32, with(integer_product, kProduct)},
      {"int8 product of one row", default_form, kF32, with(integer_product, kOneRow)},
      {"int8 QDQ convolution", default_form, kF32, with(quantized_convolution)},
      {"large f32 product", timed, kF32, large(dense, kF32)},
      {"large f16 product", timed, kF16, large(dense, kF16)},
      {"large int8 product", timed, kF32, large(integer_product)},
  };
}

}  // namespace tilewright

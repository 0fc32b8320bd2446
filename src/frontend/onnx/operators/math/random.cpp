// The random operators, and Dropout. A node with a `seed` draws the same in every run.
#include "graph/ops/random.h"

#include <bit>

#include "frontend/onnx/lower/operator.h"
#include "frontend/onnx/lower/site.h"
#include "graph/ops/indexing/scan.h"
#include "graph/ops/indexing/search.h"

namespace tilewright::onnx {
namespace {

/// The key for the generator. It differs between nodes, and between the trips of a loop.
Value key_of(const Node& node) {
  const auto word = [](uint64_t bits) {
    return integer_constant(u64, std::bit_cast<int64_t>(bits));
  };
  if (node.has_attribute("seed")) {
    const auto seed = node.op_type() == "Dropout" ? std::bit_cast<uint64_t>(node.integer("seed"))
                                                  : std::bit_cast<uint64_t>(node.number("seed"));
    return full({}, word(node.site().in_loop ? mix(seed, node.unique_per_trip()) : seed));
  }
  return map(run_seed(),
             [&](const Expr& seed) { return seed ^ word(mix(0, node.unique_per_trip())); });
}

/// The result has the input's shape if there is an input, and otherwise the attribute's.
TensorType result_type(const Node& node) {
  if (node.has_input(0)) return {node.dtype("dtype", node.input(0).dtype()), node.input(0).shape()};
  return {node.dtype("dtype", f32), shape_from(node.integers("shape"))};
}

Value uniform(const Node& node) {
  const auto [dtype, shape] = result_type(node);
  const double low = node.number("low", 0);
  return cast(dtype, random_uniform(shape, key_of(node)) * (node.number("high", 1) - low) + low);
}

Value normal(const Node& node) {
  const auto [dtype, shape] = result_type(node);
  const Value standard = random_normal(shape, key_of(node));
  return cast(dtype, standard * node.number("scale", 1) + node.number("mean", 0));
}

Value bernoulli(const Node& node) {
  const TensorType type = result_type(node);
  return map(random_uniform(type.shape, key_of(node)), cast(f32, node.float_input(0)),
             [&](const Expr& draw, const Expr& chance) { return cast(type.dtype, draw < chance); });
}

Value multinomial(const Node& node) {
  const Value logits = cast(f32, node.float_input(0, Rank{2}));
  const Dim classes = logits.dim(1);
  if (classes == 0) node.fail("{} has no classes to draw from", logits.type());
  const Value totals = scan(Reduction::sum, softmax(logits, 1), 1);
  const Value draws =
      random_uniform({logits.dim(0), node.positive("sample_size", 1)}, key_of(node));
  return generate(draws.shape(), [&](Reader& read, const Position& at) {
    const Expr draw = read(draws, at) * read(totals, {at[0], classes.expr() - 1});
    const Expr chosen = partition_point(classes - 1, [&](const Expr& i, const Expr& inside) {
      return read(totals, {at[0], i}, inside) <= draw;
    });
    return cast(node.dtype("dtype", i32), chosen);
  });
}

/// The share of the elements that a Dropout drops, which is 0 outside training.
double dropout_ratio(const Node& node) {
  node.ignore("ratio");
  node.ignore("seed");
  node.ignore_input(1);
  const bool is_training = node.opset() < 7 ? !node.flag("is_test", true)
                                            : node.has_input(2) && node.host_integer(2) != 0;
  if (!is_training) return 0;
  const double ratio = node.has_input(1) ? node.host_number(1) : node.number("ratio", 0.5);
  if (!(ratio >= 0 && ratio < 1)) node.fail("the ratio must be in [0, 1), but is {}", ratio);
  return ratio;
}

Values dropout(const Node& node) {
  const Value x = node.input(0);
  const DType flags = node.opset() < 10 ? x.dtype() : boolean;
  const double ratio = dropout_ratio(node);
  if (ratio == 0) return {x, full(x.shape(), integer_constant(flags, 1))};
  const Value kept =
      map(random_uniform(x.shape(), key_of(node)), [&](const Expr& draw) { return draw >= ratio; });
  return {x * cast(x.dtype(), kept) * (1 / (1 - ratio)), cast(flags, kept)};
}

constexpr Operator kOperators[] = {
    {.name = "Bernoulli", .lower = bernoulli, .attributes = "dtype seed"},
    {.name = "Dropout", .lower = dropout, .attributes = "is_test ratio seed"},
    {.name = "Multinomial", .lower = multinomial, .attributes = "dtype sample_size seed"},
    {.name = "RandomNormal", .lower = normal, .attributes = "dtype mean scale seed shape"},
    {.name = "RandomNormalLike", .lower = normal, .attributes = "dtype mean scale seed"},
    {.name = "RandomUniform", .lower = uniform, .attributes = "dtype high low seed shape"},
    {.name = "RandomUniformLike", .lower = uniform, .attributes = "dtype high low seed"},
};

}  // namespace

OperatorTable random_operators() { return kOperators; }

}  // namespace tilewright::onnx

#include "graph/ops/nn/quantization.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <iterator>
#include <utility>

#include "core/math.h"
#include "graph/host_values.h"
#include "graph/layout.h"
#include "graph/ops.h"

namespace tilewright {
namespace {

/// How many views may lie between a `decoded` tensor and what reads it.
constexpr int kMostViews = 16;

constexpr std::size_t kMostMapsAfterProduct = 32;
constexpr int64_t kMostRowsToRepeatRange = 512;

/// A scale or a zero point for `x`. A constant with one element loses its axes and its views, so
/// that it is written into shaders.
Value parameter_for(const Value& x, const Value& given) {
  if (broadcast_shapes(x.shape(), given.shape()) != x.shape())
    reject("{} does not broadcast to {}", given.type(), x.shape());
  if (!given->is_constant || !given.size().is(1)) return given;
  const std::optional<Exprs> known = host_elements(given, {});
  return known ? scalar(given.dtype(), host_number(known->front())) : given;
}

struct Levels {
  int64_t least, greatest;

  /// The same two as f32, counted from a zero point.
  std::pair<Expr, Expr> around(const Expr& zero) const {
    return {cast(f32, least - cast(i32, zero)), cast(f32, greatest - cast(i32, zero))};
  }
};

Levels levels_of(DType dtype, int bits) {
  if (!is_integer(dtype) || bits > 16) reject("cannot quantise to {}", dtype);
  const int64_t least = is_unsigned(dtype) ? 0 : -(1 << (bits - 1));
  return {least, least + (1 << bits) - 1};
}

/// A `parameter` of the input of `view`, as one of the view. It has size 1 along the axes on which
/// it does not depend.
Value seen_through(const Value& view, const Value& parameter) {
  if (!parameter || parameter.rank() == 0) return parameter;
  Position own(view->body.args().end() - parameter.rank(), view->body.args().end());
  for (int axis = 0; axis < parameter.rank(); ++axis) {
    if (parameter.dim(axis).is(1)) own[axis] = 0;
  }
  Shape shape(view.rank(), 1);
  for_each_node(own, [&](const Expr& e) {
    if (e.op() == Op::axis) shape[e.id()] = view.dim(e.id());
  });
  return generate(shape, [&](Reader& read, const Position&) {
    return view->body.arg(0).is(1) ? read(parameter, own) : read.padded(parameter, own);
  });
}

/// The `view` of what `x` stands for. Where that pads with zeros, the integers are padded with
/// their zero point.
Quantized seen_through(const Value& view, const Quantized& x) {
  const Value zero_point = seen_through(view, x.zero_point);
  const Expr& inside = view->body.arg(0);
  const bool fills = zero_point && !inside.is(1);
  Value integers = generate(view.shape(), [&](Reader& read, const Position& at) {
    const Expr element = read(x.integers, part(view->body.args(), 1), inside);
    return fills ? select(inside, element, read.broadcast(zero_point, at)) : element;
  });
  if (fills) integers = as_decoding(integers);
  if (view->contiguous && !view->is_constant) integers = contiguous(integers);
  return {integers, seen_through(view, x.scale), zero_point};
}

/// The operands of `x`, if it is itself `decoded` from bytes.
std::optional<Quantized> operands_of(const Value& x) {
  if (!x->decodes || !is_byte(x->inputs[0].dtype())) return std::nullopt;
  Quantized found{.integers = x->inputs[0], .scale = {}, .zero_point = {}};
  for (const Value& input : part(x->inputs, 1))
    (is_float(input.dtype()) ? found.scale : found.zero_point) = input;
  if (found.zero_point && found.zero_point.dtype() != found.integers.dtype()) return std::nullopt;
  return decoded(found).hash() == x.hash() ? std::optional(found) : std::nullopt;
}

/// The value of a scale that is one known f32, whose inverse and whose multiples are normal
/// numbers.
std::optional<double> ordinary_step(const Value& scale) {
  if (scale.dtype() != f32 || !scale->is_constant || scale.rank() != 0) return std::nullopt;
  const std::optional<Exprs> known = host_elements(scale, {});
  const double step = known ? host_number(known->front()) : 0;
  return step >= FLT_MIN && step <= FLT_MAX / 256 ? std::optional(step) : std::nullopt;
}

/// Whether quantising with these gives back the integers that were dequantised with them.
bool is_round_trip(const Quantized& from, const Value& scale, const Value& zero_point) {
  return from.scale && from.zero_point && from.scale.hash() == scale.hash() &&
         from.zero_point.hash() == zero_point.hash() && ordinary_step(scale);
}

/// Whether the last bits of a product, or of a convolution, depend on where its operands' scales
/// are applied. They do not if those are powers of 2.
bool has_rounded_scales(const Value& product) {
  if (product->inputs.size() != 2) return false;
  const std::optional<Quantized> a = as_quantized(product->inputs[0]);
  const std::optional<double> step = a && a->scale ? ordinary_step(a->scale) : std::nullopt;
  return step && *step != std::exp2(std::ilogb(*step)) && as_quantized(product->inputs[1]);
}

/// Whether a few maps, such as a bias and a residual, lead to `x` from such a product. An exact
/// division would then gain nothing: ONNX Runtime too multiplies such results by an inverse.
bool follows_quantized_product(const Value& x) {
  Values found{x};
  for (std::size_t i = 0; i < found.size() && i < kMostMapsAfterProduct; ++i) {
    const Value value = found[i];
    if (value->primitive == Primitive::map) {
      std::ranges::copy_if(value->inputs, std::back_inserter(found),
                           [](const Value& input) { return !input->is_constant; });
    } else if (has_rounded_scales(value)) {
      return true;
    }
  }
  return false;
}

/// How far each row reaches below 0 and above it, as two f32 in one element, which one kernel
/// makes.
Value extremes_of(const Value& rows) {
  return map(reduce(Reduction::min, rows, {1}), reduce(Reduction::max, rows, {1}),
             [](const Expr& least, const Expr& greatest) {
               return make(Op::join_words, u64, {bitcast(u32, -least), bitcast(u32, greatest)});
             });
}

/// The scale and the zero point, as f32, for the range of all the `extremes`. Each of `copies` rows
/// works them out, in a reduction of `length` elements, which is no less than there are extremes.
std::pair<Value, Value> dynamic_parameters(const Value& extremes, const Dim& copies,
                                           const Dim& length) {
  const auto reach = [&](int side) {
    const Value all = generate({copies, length}, [&](Reader& read, const Position& at) {
      const Expr both = read(extremes, {min(at[1], extremes.dim(0).expr() - 1), 0});
      return bitcast(f32, make(Op::word, u32, {both}, side));
    });
    return reduce(Reduction::max, all, {1});
  };
  const Value below_zero = map(reach(0), [](const Expr& e) { return maximum(e, 0.0); });
  const Value scale = map(below_zero, reach(1), [](const Expr& down, const Expr& up) {
    const Expr range = maximum(up, 0.0) + down;
    return select(range == 0.0, 1.0, exact_quotient(range, 255.0));
  });
  return {scale, map(below_zero, scale, [](const Expr& down, const Expr& step) {
            return cast(f32, rounded_quotient(down, step, 0.0, 255.0));
          })};
}

}  // namespace

Value as_decoding(const Value& x) {
  if (x->inputs.empty() || !is_byte(x->inputs[0].dtype())) return x;
  Value::Node node = x.node();
  node.decodes = true;
  return Value(std::move(node));
}

Value decoded(const Quantized& x) {
  const Value& integers = x.integers;
  if (!is_integer(integers.dtype()))
    reject("a quantised tensor holds integers, but this is {}", integers.type());
  const Value zero_point = x.zero_point ? parameter_for(integers, x.zero_point) : Value();
  const Value scale = x.scale ? parameter_for(integers, x.scale) : Value();
  return as_decoding(generate(integers.shape(), [&](Reader& read, const Position& at) {
    Expr steps = cast(i32, read(integers, at));
    if (zero_point) steps = steps - cast(i32, read.broadcast(zero_point, at));
    if (!scale) return steps;
    // Wider integers overflow f16.
    const DType dtype = is_byte(integers.dtype()) ? scale.dtype() : widened(scale.dtype());
    return cast(scale.dtype(), cast(dtype, steps) * cast(dtype, read.broadcast(scale, at)));
  }));
}

Value less_zero_point(const Value& x, const Value& zero_point) {
  return decoded({x, {}, zero_point});
}

Value dequantize(const Value& x, const Value& scale, const Value& zero_point) {
  if (!is_float(scale.dtype())) reject("a scale is floating, but this is {}", scale.type());
  return decoded({x, scale, zero_point});
}

std::optional<Quantized> as_quantized(const Value& x,
                                      const std::function<bool(const Value&)>& is_opaque) {
  Values views;
  for (Value value = x; views.size() <= kMostViews; value = Value(value->inputs[0])) {
    if (value->primitive != Primitive::map || (is_opaque && is_opaque(value))) break;
    if (std::optional<Quantized> found = operands_of(value)) {
      for (; !views.empty(); views.pop_back()) found = seen_through(views.back(), *found);
      return found;
    }
    if (!is_view(value) || value->body.op() != Op::read) break;
    views.push_back(value);
  }
  return std::nullopt;
}

Value quantize(const Value& x, const Value& given_scale, const Value& given_zero_point, int bits) {
  const Value scale = parameter_for(x, given_scale);
  const Value zero_point = parameter_for(x, given_zero_point);
  const DType dtype = zero_point.dtype();
  if (bits > 8)
    return round_and_saturate(map(cast(f32, x), cast(f32, scale), exact_quotient), zero_point,
                              bits);
  // Quantisers put such a pair around each Reshape and Transpose.
  if (const auto from = as_quantized(x);
      from && bits == 8 && is_round_trip(*from, scale, zero_point))
    return from->integers;
  const std::optional<double> known =
      follows_quantized_product(x) ? ordinary_step(scale) : std::nullopt;
  const Levels levels = levels_of(dtype, bits);
  return map(x, scale, zero_point, [&](const Expr& e, const Expr& step, const Expr& zero) {
    const auto [low, high] = levels.around(zero);
    const Expr steps = known ? nearest_integer(cast(f32, e) * (1 / *known), low, high)
                             : rounded_quotient(cast(f32, e), cast(f32, step), low, high);
    return cast(dtype, steps + cast(i32, zero));
  });
}

Value round_and_saturate(const Value& steps, const Value& zero_point, int bits) {
  const Levels levels = levels_of(zero_point.dtype(), bits);
  return map(steps, parameter_for(steps, zero_point), [&](const Expr& e, const Expr& zero) {
    const auto [low, high] = levels.around(zero);
    return cast(zero.dtype(), nearest_integer(e, low, high) + cast(i32, zero));
  });
}

Quantized quantize_dynamically(const Value& x) {
  const Dim length = x.rank() == 0 ? Dim(1) : x.dim(-1);
  const Dim count = product(part(x.shape(), 0, std::max(x.rank() - 1, 0)));
  const Value rows = reshape(cast(f32, x), {count, length});
  const Value extremes = extremes_of(rows);

  // One tensor has the scale and then the zero point, so that one kernel makes them.
  const auto parameters = dynamic_parameters(extremes, 2, count);
  const Value both = generate({2, 1}, [&](Reader& read, const Position& at) {
    return select(at[0] < 1, read(parameters.first, at), read(parameters.second, at));
  });
  const Value scale = reshape(slice(both, 0, 0, 1), {});
  const Value zero_point = cast(u8, reshape(slice(both, 0, 1, 1), {}));
  if (!length.is_constant() || count > std::min(length.fixed(), kMostRowsToRepeatRange))
    return {quantize(x, scale, zero_point, 8), scale, zero_point};

  // With few rows, it is quicker for each to find the range again than to wait for that kernel.
  const auto [own_scales, own_zeros] = dynamic_parameters(extremes, count, length);
  return {reshape(quantize(rows, own_scales, cast(u8, own_zeros), 8), x.shape()), scale,
          zero_point};
}

Value repeat_for_blocks(const Value& parameters, const Shape& shape, int axis, int64_t block) {
  const Shape needed = replaced(shape, axis, ceil_div(shape[axis], block));
  if (parameters.shape() != needed) {
    reject("blocks of {} along axis {} of {} need scales and zero points of {}, but have {}", block,
           axis, shape, needed, parameters.type());
  }
  return generate(shape, [&](Reader& read, const Position& at) {
    return read(parameters, replaced(at, axis, at[axis] / block));
  });
}

Value unpack_bits(const Value& bytes, int64_t bits, const Dim& count) {
  if (bits != 2 && bits != 4 && bits != 8) {
    fail(ErrorKind::unsupported, "bits must be 2, 4 or 8, but is {}", bits);
  }
  const int64_t per_byte = 8 / bits;
  if (bytes.dtype() != u8 || bytes.rank() == 0 || bytes.dim(-1) * per_byte < count) {
    reject("{} does not hold rows of {} integers of {} bits", bytes.type(), count, bits);
  }
  const int last = bytes.rank() - 1;
  return generate(replaced(bytes.shape(), last, count), [&](Reader& read, const Position& at) {
    const Expr byte = cast(u32, read(bytes, replaced(at, last, at[last] / per_byte)));
    return cast(u8, (byte >> cast(u32, at[last] % per_byte * bits)) & ((1 << bits) - 1));
  });
}

}  // namespace tilewright

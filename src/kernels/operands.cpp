
#include "kernels/operands.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "core/math.h"

namespace tilewright {
namespace {

bool is_load(const Expr& e) {
  return e.op() == Op::load || (e.op() == Op::cast && is_load(e.arg(0)));
}

/// `e`, whose loads are guarded already, and 0 where `guard` is false.
Expr guarded(const Expr& guard, const Expr& e) {
  return is_load(e) ? e : select(guard, e, integer_constant(e.dtype(), 0));
}

/// The least and the greatest that `e` can be, as far as a Relu or a Clip at its end tells.
std::pair<double, double> bounds_of(const Expr& e) {
  if (e.op() == Op::fence) return bounds_of(e.arg(0));
  if ((e.op() != Op::maximum && e.op() != Op::minimum) || !e.arg(1).is_constant())
    return {-HUGE_VAL, HUGE_VAL};
  const auto [low, high] = bounds_of(e.arg(0));
  const double bound = e.arg(1).number().value_or(0);
  if (e.op() == Op::maximum) return {std::max(low, bound), std::max(high, bound)};
  return {std::min(low, bound), std::min(high, bound)};
}

/// A quotient or a square root that is right wherever it is a whole number.
Value with_exact_body(const Value& value) {
  Value::Node node = value.node();
  const Expr& e = value->body;
  node.body = e.op() == Op::sqrt ? exact_root(e.arg(0)) : exact_quotient(e.arg(0), e.arg(1));
  return Value(std::move(node));
}

}  // namespace

Value Task::scratch(std::string_view name, TensorType type) const {
  return Value({.primitive = Primitive::input,
                .type = std::move(type),
                .identity = mix(group.root.hash(), name)});
}

Operands::Operands(Kernel& kernel, const Task& task, const Value& scratch)
    : k_(kernel), task_(task) {
  k_.add_buffer();
  buffers_.push_back(scratch ? Stored{scratch, scratch.dtype()}
                             : Stored{task.group.root, task.storage().dtype});
}

Expr Operands::element(const Value& value, const Position& position, const Expr& guard,
                       const Computed& computed) {
  const auto as_all_see_it = [&](const Expr& e) {
    return task_.group.shared.contains(value.hash()) ? fence(nearest(e), Fence::value) : e;
  };
  if (const auto found = computed.find(value.hash()); found != computed.end())
    return guarded(guard, as_all_see_it(cast(value.dtype(), found->second)));
  Hash key = mix(value.hash(), guard.hash());
  for (const Expr& index : position) key = mix(key, index.hash());
  for (const auto& entry : computed) key += entry.second.hash();
  if (const auto found = elements_.find(key); found != elements_.end()) return found->second;

  Expr e;
  const auto stored = task_.stored.find(value.hash());
  if (stored != task_.stored.end() && value.hash() != task_.group.root.hash()) {
    const auto& [dtype, order] = stored->second;
    e = cast(value.dtype(),
             load({value, dtype}, address_of(position, value.shape(), order), guard));
  } else if (value->primitive == Primitive::constant) {
    e = constant_at(value.dtype(), value->data.bytes.data());
  } else {
    ensure(value->primitive == Primitive::map, "only maps are inlined");
    e = body(value, position, computed, guard);
  }
  return elements_[key] = guarded(guard, as_all_see_it(e));
}

Expr Operands::body(const Value& value, const Position& position, const Computed& computed,
                    const Expr& guard) {
  const bool computes = !is_view(value);
  const Value map = task_.group.exact.contains(value.hash()) ? with_exact_body(value) : value;
  return body_at(map, position, [&](const Value& input, const Position& at, const Expr& own) {
    const Expr e = element(input, at, guard & own, computed);
    return computes ? fence(e) : e;
  });
}

Expr Operands::term(const Value& reduction, const Position& position, const Computed& computed) {
  const Position unused(reduction.rank() + reduction->window.size(), 0);
  return body_at(reduction, unused, [&](const Value& input, const Position&, const Expr&) {
    return fence(element(input, position, true, computed));
  });
}

Expr Operands::result(const Expr& address, const Computed& computed) {
  const Value& root = task_.group.root;
  return element(root, position_at(address, root.shape(), task_.storage().order), true, computed);
}

Expr Operands::load_scratch(const Value& scratch, const Expr& address, const Expr& guard) {
  return load({scratch, scratch.dtype()}, address, guard);
}

Expr Operands::load(const Stored& buffer, const Expr& address, const Expr& guard) {
  const auto is_it = [&](const Stored& other) { return other.value.hash() == buffer.value.hash(); };
  const auto binding = std::find_if(buffers_.begin(), buffers_.end(), is_it) - buffers_.begin();
  if (binding == std::ssize(buffers_)) {
    k_.add_buffer();
    buffers_.push_back(buffer);
  }
  return Kernel::load(static_cast<int>(binding), buffer.dtype, address, guard);
}

void Operands::store(const Expr& address, const Exprs& elements) {
  const auto& [value, dtype] = buffers_.front();
  Exprs converted;
  for (const Expr& e : elements) {
    converted.push_back(dtype == f16 && value.dtype() != f16 ? saturate_to_f16(e) : cast(dtype, e));
  }
  k_.store(0, address, converted);
}

void Operands::store_results(const Expr& address, Exprs elements) {
  for (int i = 0; i < std::ssize(elements); ++i)
    elements[i] = result(address + i, {{task_.group.main_op.hash(), elements[i]}});
  store(address, elements);
}

void Operands::write_results(const Expr& batch, const Expr& row, const Expr& column,
                             const Exprs& accumulators, const Exprs& sibling) {
  const Value& main_op = task_.group.main_op;
  const bool final = buffers_.front().value.hash() == task_.group.root.hash();
  const Expr m = main_op.dim(-2).expr();
  const Expr n = main_op.dim(-1).expr();
  const int lanes = alignment(main_op.dim(-1), static_cast<int>(accumulators.size()));
  for (int first = 0; first < std::ssize(accumulators); first += lanes) {
    const Expr run = (column + first) / lanes;
    k_.when((row < m) & (run < n / lanes), [&] {
      const Expr address =
          (batch * m + assume_below(row, m)) * n + assume_below(run, n / lanes) * lanes;
      Exprs elements;
      for (int lane = 0; lane < lanes; ++lane) {
        const Expr& accumulator = accumulators[first + lane];
        Computed computed{{main_op.hash(), accumulator}};
        if (!sibling.empty()) computed[task_.group.sibling.hash()] = sibling[first + lane];
        elements.push_back(final ? result(address + lane, computed) : accumulator);
      }
      store(address, elements);
    });
  }
}

Expr Operands::largest_load(const Expr& element) const {
  const auto size = [&](const Expr& load) { return typical(buffers_[load.id()].value.shape()); };
  Expr largest;
  for_each_node({&element, 1}, [&](const Expr& e) {
    if (e.op() == Op::load && (!largest.defined() || size(e) > size(largest))) largest = e;
  });
  return largest;
}

Pass Operands::finish(std::string description) {
  return {std::move(k_), std::move(buffers_), std::move(description)};
}

bool is_contiguous_along(const Task& task, const Value& value, int axis) {
  const int64_t step = std::min<int64_t>(value.dim(axis).expr().integer().value_or(4) - 1, 3);
  Kernel k = Kernel::of_items("probe", task.caps, 1);
  Operands operands(k, task);
  const auto largest_load = [&](int64_t index) {
    Position position = axes_of(value.shape());
    position[axis] = index;
    return operands.largest_load(operands.element(value, position));
  };
  const Expr here = largest_load(0);
  const Expr there = largest_load(step);
  if (!here.defined() || !there.defined() || here.id() != there.id()) return false;
  const int64_t distance = (there.arg(1) - here.arg(1)).integer().value_or(0);
  return distance >= 1 && distance <= step;
}

Value behind_views(const Task& task, Value value) {
  while (!task.stored.contains(value.hash()) && is_view(value)) value = Value(value->inputs[0]);
  return value;
}

bool is_stored_as_f16(const Task& task, const Value& value) {
  const auto source = task.stored.find(behind_views(task, value).hash());
  return source != task.stored.end() && source->second.dtype == f16;
}

Expr saturate_to_f16(const Expr& x) {
  const Expr narrow = cast(f16, x);
  if (x.dtype() == f16 || narrow.op() != Op::cast) return narrow;
  const Expr wide = cast(f32, x);
  const auto [low, high] = bounds_of(wide);
  Expr clamped = low < -kLargestF16 ? max(wide, -kLargestF16) : wide;
  if (high > kLargestF16) clamped = min(clamped, kLargestF16);
  if (clamped.same(wide)) return narrow;
  // One multiply-add brings back an infinity or a NaN. To a finite number it adds at most 4, which
  // rounding takes away again.
  return cast(f16, clamped + wide * FLT_MIN);
}

Expr to_word(const Expr& element) {
  return element.dtype() == boolean ? cast(u32, element)
                                    : bitcast(u32, cast(widened(element.dtype()), element));
}

Expr from_word(DType dtype, const Expr& word) {
  return dtype == boolean ? word != 0 : cast(dtype, bitcast(widened(dtype), word));
}

int alignment(const Dim& size, int most) {
  auto factor = static_cast<int>(std::bit_floor<unsigned>(most));
  while (!divides(factor, size)) factor /= 2;
  return factor;
}

}  // namespace tilewright

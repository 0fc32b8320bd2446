#include "kernels/recurrence/cell.h"

#include <algorithm>

#include "core/error.h"

namespace tilewright {

Expr Cell::element(const Value& value, const Position& position, const Expr& guard) {
  if (std::ranges::count(recurrence_.varying(), value.hash(), &Value::hash) == 0)
    return operands_.element(recurrence_.input_for(value), position, guard);
  ensure(guard.is(1), "a cell does not pad what changes from step to step");
  Hash key = value.hash();
  for (const Expr& index : position) key = mix(key, index.hash());
  if (!elements_.contains(key)) elements_[key] = compute(value, position);
  return elements_.at(key);
}

Expr Cell::compute(const Value& value, const Position& position) {
  if (value->primitive == Primitive::map) {
    return body_at(value, position,
                   [&](const Value& input, const Position& source, const Expr& guard) {
                     return fence(element(input, source, guard));
                   });
  }
  if (value->primitive == Primitive::contraction) return sources_.product(value, position.back());
  const int part = recurrence_.part_of(value);
  return part < recurrence_.parts() ? sources_.state(part, position.back())
                                    : cast(i64, sources_.step);
}

}  // namespace tilewright

#include "graph/recurrent_rows.h"

#include <algorithm>
#include <utility>

#include "graph/chunks.h"
#include "graph/fusion/dataflow.h"
#include "graph/loop.h"
#include "graph/ops.h"

namespace tilewright {
namespace {

/// In one dispatch, so that it stays short on a slow GPU.
constexpr int64_t kMostSteps = 256;

/// A compute unit reads this many bytes of weights in about the time that the barriers between the
/// dispatches of a step would take.
constexpr int64_t kMostWeightBytes = 512 << 10;

/// For each compute unit. A step with more multiply-adds is better done by a product in tiles.
constexpr int64_t kMostWorkOfStepKernel = 1 << 18;

/// A step kernel counts in f32.
constexpr int64_t kMostCountedSteps = 1 << 24;

Carried hashes_of(const Values& values) {
  Carried hashes;
  for (const Value& value : values) hashes.insert(value.hash());
  return hashes;
}

Values distinct_invariants(const Loop& body) {
  Values found = invariants(body);
  Carried seen;
  std::erase_if(found, [&](const Value& value) { return !seen.insert(value.hash()).second; });
  return found;
}

/// How many bindings a kernel may need to read `values`.
double count_bindings(const Values& values, const Capabilities& caps) {
  double count = 0;
  for (const Value& value : values) {
    if (value->primitive != Primitive::map || !value->inputs.empty())
      count += count_chunks(value.dtype(), value.shape(), caps);
  }
  return count;
}

/// Makes a recurrence, and takes its result apart.
Trip run(const std::shared_ptr<const Loop>& body, const Dim& steps, const Values& inputs,
         bool emits) {
  const Dim emitted = emits ? steps : 0;
  const Dim parts = body->next.size();
  const TensorType& state = inputs[0].type();
  const Value all({.primitive = Primitive::recurrence,
                   .type = {state.dtype, joined({emitted + parts}, state.shape)},
                   .inputs = inputs,
                   .window = {steps},
                   .loop = body,
                   .identity = body->hash});
  Trip result;
  for (int i = 0; i < parts; ++i)
    result.state.push_back(reshape(slice(all, 0, emitted + i, 1), state.shape));
  if (emits) result.emitted = {slice(all, 0, 0, steps)};
  return result;
}

}  // namespace

Trip recur_rows(Hash site, const Dim& steps, const Values& initial, bool emits,
                const std::function<Values(const Value&, const Values&)>& body) {
  if (steps == 0 || initial[0].size() == 0)
    return {initial,
            Values(emits ? 1 : 0, zeros(initial[0].dtype(), joined({steps}, initial[0].shape())))};
  if (steps == 1) {
    const Values state = body(zeros(i64, {}), initial);
    return {state, Values(emits ? 1 : 0, unsqueeze(state[0], {0}))};
  }
  const Values first = joined(initial, {zeros(i64, {})});
  Loop loop = open_loop(site, steps, first);
  loop.next = body(loop.state.back(), part(loop.state, 0, static_cast<int>(initial.size())));
  for (const Value& next : loop.next) loop.hash = mix(loop.hash, next.hash());
  const Values inputs = joined(first, distinct_invariants(loop));
  return run(std::make_shared<const Loop>(std::move(loop)), steps, inputs, emits);
}

Recurrence::Recurrence(const Value& node)
    : node_(node), invariants_(distinct_invariants(*node->loop)) {
  const Carried fixed = hashes_of(invariants_);
  varying_ = topological_order(node->loop->next, fixed);
  std::erase_if(varying_, [&](const Value& value) { return fixed.contains(value.hash()); });
}

Values Recurrence::products() const {
  Values found = varying_;
  std::erase_if(found, [](const Value& v) { return v->primitive != Primitive::contraction; });
  return found;
}

const Value& Recurrence::input_for(const Value& invariant) const {
  const auto place = std::ranges::find(invariants_, invariant.hash(), &Value::hash);
  return node_->inputs.at(node_->inputs.size() - (invariants_.end() - place));
}

int Recurrence::part_of(const Value& value) const {
  const Values& state = node_->loop->state;
  return static_cast<int>(std::ranges::find(state, value.hash(), &Value::hash) - state.begin());
}

Dim Recurrence::shared_bytes(int slices) const {
  Dim floats = 2 * parts() * width();
  for (const Value& product : products())
    floats = floats + product->inputs[0].dim(-1) + slices * product.dim(-1);
  return 4 * floats;
}

bool Recurrence::suits_a_kernel(const Capabilities& caps, int64_t state_bindings) const {
  const auto is_elementwise = [](const Value& v) {
    return v->primitive == Primitive::map || v->primitive == Primitive::input;
  };
  if (!caps.workgroups || node_.dtype() != f32 || !width().is_constant() ||
      state_bindings + count_bindings(part(node_->inputs, parts() + 1), caps) > caps.max_bindings)
    return false;
  const Carried fixed = hashes_of(invariants_);
  return std::ranges::all_of(varying_, [&](const Value& value) {
    return is_elementwise(value) ||
           (value->primitive == Primitive::contraction && value.dtype() == f32 &&
            fixed.contains(value->inputs[1].hash()));
  });
}

Dim Recurrence::weights() const {
  Dim count = 0;
  for (const Value& product : products())
    count = count + product->inputs[0].dim(-1) * product.dim(-1);
  return count;
}

bool Recurrence::suits_workgroups(const Target& target) const {
  const Dim rows_in_turn = ceil_div(product(rows()), target.profile.compute_units);
  // A loop over blocks of steps stores each part of the state, and the number of the step.
  const int64_t read = steps() > kMostSteps
                           ? parts() + 1
                           : count_bindings(part(node_->inputs, 0, parts() + 1), target.caps);
  const Shape written = replaced(node_.shape(), 0, min(node_.dim(0), kMostSteps + parts()));
  return suits_a_kernel(target.caps, read + count_chunks(f32, written, target.caps)) &&
         shared_bytes(1).is_constant() && shared_bytes(1) <= target.caps.shared_bytes &&
         rows_in_turn * weights() * 4 <= kMostWeightBytes;
}

// A product of anything but the state itself would have to wait for other workgroups.
bool Recurrence::suits_step_kernel(const Target& target) const {
  const Values all = products();
  const Shape state = replaced(node_.shape(), 0, node_.dim(0) + 1);  // It is read and written.
  return suits_a_kernel(target.caps, 2 * count_chunks(f32, state, target.caps)) &&
         all.size() == 1 && part_of(all[0]->inputs[0]) < parts() && steps() <= kMostCountedSteps &&
         product(rows()) * weights() <= kMostWorkOfStepKernel * target.profile.compute_units;
}

bool Recurrence::is_one_kernel(const Target& target) const {
  return suits_workgroups(target) && steps() <= kMostSteps;
}

Value Recurrence::as_loop(const Target& target) const {
  const bool is_small = suits_workgroups(target);
  if (!is_small && suits_step_kernel(target)) return in_step_kernels();
  auto [state, pieces] = is_small ? in_blocks() : step_by_step();
  for (const Value& final : state) pieces.push_back(unsqueeze(final, {0}));
  return concat(pieces, 0);
}

Value Recurrence::in_step_kernels() const {
  const Shape place = replaced(node_.shape(), 0, 1);
  Values pieces{zeros(f32, replaced(place, 0, node_.dim(0) - parts()))};
  for (int i = 0; i < parts(); ++i) pieces.push_back(reshape(node_->inputs[i], place));
  pieces.push_back(zeros(f32, place));
  const auto take_step = [&](const Values& state) {
    Value::Node step = node_.node();
    step.primitive = Primitive::recurrence_step;
    step.type = state[0].type();
    step.inputs = joined(state, part(node_->inputs, parts() + 1));
    return Values{Value(std::move(step))};
  };
  return slice(repeat(node_.hash(), steps(), {concat(pieces, 0)}, take_step)[0], 0, 0,
               node_.dim(0));
}

Trip Recurrence::some_steps(const Value& first, const Dim& count, const Values& state) const {
  const Values inputs = joined(joined(state, {first}), part(node_->inputs, parts() + 1));
  return run(node_->loop, count, inputs, emits());
}

Trip Recurrence::in_blocks() const {
  return recur_in_blocks(node_.hash(), steps(), kMostSteps - 1, part(node_->inputs, 0, parts()),
                         std::vector(emits() ? 1 : 0, node_->inputs[0].type()),
                         std::bind_front(&Recurrence::some_steps, this));
}

// A trip emits the state that it starts from, so that this need not wait for the rest of the trip.
Trip Recurrence::step_by_step() const {
  const Loop& body = *node_->loop;
  const auto take_step = [&](const Value& trip, const Values& state) {
    const Values actual = joined(state, {trip});
    const auto with_actual = [&](const Value& value) {
      const auto place = std::ranges::find(body.state, value.hash(), &Value::hash);
      return place == body.state.end() ? value : actual[place - body.state.begin()];
    };
    return Trip{rewrite_graph(body.next, hashes_of(invariants_), with_actual),
                Values(emits() ? 1 : 0, state[0])};
  };
  const Values initial = part(node_->inputs, 0, parts());
  Trip all = recur(node_.hash(), steps(), initial, std::vector(emits() ? 1 : 0, initial[0].type()),
                   take_step);
  for (Value& earlier : all.emitted) earlier = slice(earlier, 0, 1, steps() - 1);
  if (emits()) all.emitted.push_back(unsqueeze(all.state[0], {0}));
  return all;
}

}  // namespace tilewright

#include "runtime/planner.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "graph/attention.h"
#include "graph/frontier.h"
#include "graph/loop.h"
#include "graph/ops/shapes.h"
#include "runtime/large_buffers.h"
#include "shader/print.h"

namespace tilewright {
namespace {

using Kind = Slot::Kind;

/// A value to compute, and the hash under which later steps find it.
struct Target {
  Value value;
  Hash key = 0;
};

Dim work_of(const Group& group) {
  const Value& anchor = group.anchor;
  if (!anchor) return product(group.rows ? group.rows->shape : group.root.shape());
  return anchor.size() *
         (anchor->body.defined() ? product(anchor->window) : anchor->inputs[0].dim(-1));
}

class Planner {
 public:
  Planner(const PlanContext& context, Carried& carried) : context_(context), carried_(carried) {}

  Plan run(const Values& wanted, const Values& later) {
    compute(wanted, {}, later, plan_.steps);
    Carried needed;
    for (const Value& value : topological_order(joined(wanted, later), carried_)) {
      if (carried_.contains(value.hash())) needed.insert(value.hash());
    }
    for (const Value& value : wanted) keep(value.hash());
    for (const Hash key : needed) keep(key);
    carried_ = std::move(needed);
    return std::move(plan_);
  }

 private:
  void keep(Hash key) {
    const auto found = results_.find(key);
    if (found != results_.end()) plan_.slots[found->second].kind = Kind::kept;
  }

  /// Appends the steps for `values`, for `targets`, and for the part of `later` that they share.
  void compute(const Values& values, std::vector<Target> targets, const Values& later,
               std::vector<Step>& steps) {
    Values roots = values;
    for (const Target& target : targets) roots.push_back(target.value);
    for (const Value& value : topological_order(roots, carried_)) {
      if (value->primitive == Primitive::loop && !carried_.contains(value.hash())) {
        add_loop(value, joined(roots, later), steps);
      }
    }
    std::unordered_set<Hash> seen;
    for (const Value& value : joined(values, frontier(roots, later, carried_))) {
      const bool present = value->primitive == Primitive::input || carried_.contains(value.hash());
      if (!present && seen.insert(value.hash()).second) targets.push_back({value, value.hash()});
    }
    add_targets(targets, steps);
  }

  void add_loop(const Value& part, const Values& later, std::vector<Step>& steps) {
    const Loop& loop = *part->loop;
    const Values finals = results_of_loop(part);
    const auto next_key = [](const Value& state) { return mix(state.hash(), "next"); };
    std::vector<Target> before, during, after;
    for (std::size_t i = 0; i < finals.size(); ++i) {
      before.push_back({part->inputs[i], loop.state[i].hash()});
      during.push_back({loop.next[i], next_key(loop.state[i])});
      after.push_back({loop.state[i], finals[i].hash()});
    }
    for (const Value& final : finals) carried_.insert(final.hash());
    compute({part->inputs.begin() + std::ssize(finals), part->inputs.end()}, before, later, steps);

    Step repeated{.count = loop.trips.expr(), .epoch = epochs_};
    const Carried outside = carried_;
    compute({}, during, {}, repeated.body);
    carried_ = outside;
    for (Slot& slot : plan_.slots) {
      if (slot.first < repeated.epoch && slot.last >= repeated.epoch) slot.last = epochs_;
    }
    for (const Value& state : loop.state) {
      if (state.size() == 0) continue;
      const auto [now, next] =
          repeated.swaps.emplace_back(results_.at(state.hash()), results_.at(next_key(state)));
      plan_.slots[next].first = plan_.slots[now].first;
      plan_.slots[next].last = plan_.slots[now].last = epochs_;
    }
    steps.push_back(std::move(repeated));
    add_targets(after, steps);
  }

  /// Appends the steps for `targets`, which have no loop behind them that has not run.
  void add_targets(std::vector<Target> targets, std::vector<Step>& steps) {
    std::erase_if(targets, [](const Target& target) { return target.value.size() == 0; });
    Values results;
    for (const Target& target : targets) results.push_back(target.value);
    if (context_.fusion.across_operators)
      results = fuse_attention(results, carried_, context_.caps);
    inner_.clear();
    for (int i = 0; const auto& [value, key] : targets) {
      results[i] = as_result(results[i], i);
      inner_[results[i++].hash()] = add_slot({.key = key, .value = value, .dtype = value.dtype()});
    }
    const Fusion fusion = fuse(results, carried_, context_.caps, context_.fusion);
    const auto is_setup = [&](const Group& group) {
      return group.root->is_constant && !inner_.contains(group.root.hash());
    };
    std::vector<Step> added;
    for (const Group& group : fusion.groups) {
      if (!is_setup(group)) add_group(group, fusion, false, added);
    }
    add_in_epochs(std::move(added), steps);

    // Only the weights that are read, and that no earlier plan has loaded.
    std::vector<Step> setup;
    for (auto group = fusion.groups.rbegin(); group != fusion.groups.rend(); ++group) {
      if (!is_setup(*group) || !unmade_.erase(weight_key(group->root, fusion))) continue;
      std::vector<Step> passes;
      add_group(*group, fusion, true, passes);
      std::move(passes.rbegin(), passes.rend(), std::back_inserter(setup));
    }
    std::move(setup.rbegin(), setup.rend(), std::back_inserter(plan_.setup));
    std::ranges::move(std::exchange(packing_, {}), std::back_inserter(plan_.setup));

    for (std::size_t i = 0; i < targets.size(); ++i) {
      results_[targets[i].key] = inner_.at(results[i].hash());
      if (!targets[i].value->is_constant) carried_.insert(targets[i].key);
    }
  }

  void add_group(const Group& group, const Fusion& fusion, bool setup, std::vector<Step>& steps) {
    try {
      for (const Pass& pass :
           generate_passes({group, fusion.stored, context_.caps}, context_.choose)) {
        // A pass may prepare weights for the next, and then it runs once.
        const Hash written = pass.buffers.front().value.hash();
        const bool packs =
            !setup && pass.buffers.front().value->is_constant && !inner_.contains(written);
        if (packs) slot_of(pass.buffers.front(), fusion, true, true);
        if (packs && !unmade_.erase(written)) continue;
        Step step{
            .work = work_of(group).expr(), .nodes = group.nodes, .description = pass.description};
        for (const Stored& buffer : pass.buffers)
          step.slots.push_back(slot_of(buffer, fusion, setup, step.slots.empty()));
        add_dispatches(pass.kernel, std::move(step), packs ? packing_ : steps);
      }
    } catch (const Error& error) {
      if (!group.root->origin || error.kind() == ErrorKind::out_of_memory) throw;
      fail(error.kind(), "{}: {}", group.root->origin->description, error.what());
    }
  }

  /// Completes `step`, whose slots are the buffers of `kernel`.
  void add_dispatches(const Kernel& kernel, Step step, std::vector<Step>& steps) {
    const Capabilities& caps = context_.caps;
    std::vector<int> counts;
    for (const int slot : step.slots)
      counts.push_back(piece_count(Dim(plan_.slots[slot].bytes), caps));
    for (PiecedKernel& part : in_pieces(kernel, counts, piece_bytes(caps))) {
      if (std::ssize(part.bindings) > caps.max_bindings) {
        fail(ErrorKind::unsupported,
             "it needs {} buffers of up to {} at once, and this device allows {}",
             part.bindings.size(), Bytes{piece_bytes(caps)}, caps.max_bindings);
      }
      PrintedKernel printed = print(part.kernel);
      step.shader = context_.device.intern(std::move(printed.shader));
      step.bindings = std::move(part.bindings);
      step.uniforms = std::move(printed.uniforms);
      step.count = printed.groups;
      steps.push_back(step);
    }
  }

  /// Puts each step in the first epoch after those that write its inputs or use its result.
  void add_in_epochs(std::vector<Step> added, std::vector<Step>& steps) {
    const int start = epochs_;
    std::unordered_map<int, int> written;  // The last epoch that writes each slot.
    for (Step& step : added) {
      Slot& result = plan_.slots[step.slots.front()];
      step.epoch = std::max(start, result.last + 1);
      for (const int input : std::span(step.slots).subspan(1)) {
        if (written.contains(input)) step.epoch = std::max(step.epoch, written[input] + 1);
      }
      if (result.first < 0) result.first = step.epoch;
      written[step.slots.front()] = step.epoch;
      for (const int slot : step.slots)
        plan_.slots[slot].last = std::max(plan_.slots[slot].last, step.epoch);
      epochs_ = std::max(epochs_, step.epoch + 1);
    }
    std::stable_sort(added.begin(), added.end(),
                     [](const Step& a, const Step& b) { return a.epoch < b.epoch; });
    std::move(added.begin(), added.end(), std::back_inserter(steps));
  }

  static Hash weight_key(const Value& value, const Fusion& fusion) {
    const auto storage = fusion.stored.find(value.hash());
    if (storage == fusion.stored.end()) return value.hash();
    Hash key = mix(value.hash(), static_cast<Hash>(storage->second.dtype));
    for (const int axis : storage->second.order) key = mix(key, axis);
    return key;
  }

  int slot_of(const Stored& buffer, const Fusion& fusion, bool setup, bool written) {
    const auto& [value, dtype] = buffer;
    if (const auto found = inner_.find(value.hash()); found != inner_.end()) return found->second;
    Slot slot{.key = value.hash(), .value = value, .dtype = dtype};
    if (setup || value->is_constant) {
      slot.kind = Kind::weight;
      slot.key = weight_key(value, fusion);
      slot.buffer = context_.weights.find(slot.key);
    } else if (written) {
      return inner_[slot.key] = add_slot(slot);
    } else if (const auto found = results_.find(slot.key); found != results_.end()) {
      return found->second;
    } else {
      slot.kind = Kind::given;
    }
    if (const auto found = outer_.find(slot.key); found != outer_.end()) return found->second;
    if (slot.kind == Kind::weight && !slot.buffer) unmade_.insert(slot.key);
    return outer_[slot.key] = add_slot(slot);
  }

  int add_slot(Slot slot) {
    const Dim bytes = slot.value.size() * bytes_of(slot.dtype);
    slot.bytes = bytes.expr();
    slot.first = slot.last = -1;
    const Symbols* symbols = slot.bytes.node().symbols;
    slot_bytes(slot, symbols != nullptr ? std::span(symbols->values()) : std::span<const int64_t>(),
               context_.caps);
    plan_.slots.push_back(std::move(slot));
    return static_cast<int>(plan_.slots.size()) - 1;
  }

  const PlanContext& context_;
  Carried& carried_;
  Plan plan_;
  std::vector<Step> packing_;  // Goes after the setup that it reads.
  int epochs_ = 0;

  // Slots, by key.
  std::unordered_map<Hash, int> inner_;    // Written for the present targets.
  std::unordered_map<Hash, int> results_;  // Of earlier targets.
  std::unordered_map<Hash, int> outer_;    // Weights, and what is given.
  std::unordered_set<Hash> unmade_;        // Weights that are neither loaded nor in the setup.
};

}  // namespace

Plan make_plan(const PlanContext& context, const Values& wanted, const Values& later,
               Carried& carried) {
  return Planner(context, carried).run(wanted, later);
}

}  // namespace tilewright

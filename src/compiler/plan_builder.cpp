#include "compiler/plan_builder.h"

#include <algorithm>
#include <utility>

namespace tilewright {
namespace {

using Kind = Slot::Kind;

/// A weight's key includes its stored type and layout, as one constant may be stored in several.
Hash weight_key(const Value& value, const Fusion& fusion) {
  const auto storage = fusion.stored.find(value.hash());
  if (storage == fusion.stored.end()) return value.hash();
  Hash key = mix(value.hash(), static_cast<Hash>(storage->second.dtype));
  for (const int axis : storage->second.order) key = mix(key, axis);
  return key;
}

}  // namespace

void PlanBuilder::expect_result(const Value& value, const Value& result, Hash key) {
  Slot slot = slot_for(value, value.dtype(), context_.target.caps);
  slot.key = key;
  written_[result.hash()] = expected_.emplace_back(add_slot(std::move(slot)));
}

void PlanBuilder::add_fusion(const Fusion& fusion, std::vector<Step>& steps) {
  std::vector<const Group*> groups;
  std::unordered_map<Hash, const Group*> makers;
  for (const Group& group : fusion.groups) {
    if (group.root->is_constant && !written_.contains(group.root.hash())) {
      makers[weight_key(group.root, fusion)] = &group;
    } else {
      groups.push_back(&group);
    }
  }
  std::vector<Step> added;
  for (auto group = groups.begin(); auto& kernels : generate_groups(context_, fusion, groups))
    add_passes(**group++, std::move(kernels), fusion, false, added);
  add_in_barrier_groups(std::move(added), steps);
  add_weights(fusion, makers);

  for (const int slot : std::exchange(expected_, {})) results_[plan_.slots[slot].key] = slot;
  written_.clear();
}

/// `makers` has the group that computes each weight, by its key. Kernels are generated only for the
/// weights that are read and not loaded, and then for those that these read in turn.
void PlanBuilder::add_weights(const Fusion& fusion,
                              const std::unordered_map<Hash, const Group*>& makers) {
  while (!missing_weights_.empty()) {
    std::vector<const Group*> groups;
    for (const Hash key : std::exchange(missing_weights_, {})) {
      if (makers.contains(key)) groups.push_back(makers.at(key));
    }
    for (auto group = groups.begin(); auto& kernels : generate_groups(context_, fusion, groups)) {
      std::vector<Step>& setup = plan_.setup[external_.at(weight_key((*group)->root, fusion))];
      add_passes(**group++, std::move(kernels), fusion, true, setup);
    }
  }
}

void PlanBuilder::add_passes(const Group& group, std::vector<GeneratedKernel> kernels,
                             const Fusion& fusion, bool setup, std::vector<Step>& steps) {
  for (GeneratedKernel& generated : kernels) {
    const KernelBuffer& written = generated.buffers.front();
    if (!written.value->is_constant || written.value.hash() == group.root.hash()) {
      add_dispatches(std::move(generated), fusion, setup, steps);
      continue;
    }
    // This pass packs weights for the next one, and so runs only once.
    const int slot = slot_of(written, fusion, true, true);
    if (!context_.is_loaded(plan_.slots[slot].key) && !plan_.setup.contains(slot))
      add_dispatches(std::move(generated), fusion, true, plan_.setup[slot]);
  }
}

void PlanBuilder::add_dispatches(GeneratedKernel generated, const Fusion& fusion, bool setup,
                                 std::vector<Step>& steps) {
  std::vector<int> slots;
  for (const KernelBuffer& buffer : generated.buffers)
    slots.push_back(slot_of(buffer, fusion, setup, slots.empty()));
  for (auto& [shader, step] : generated.dispatches) {
    step.shader = number_of(std::move(shader));
    step.slots = slots;
    if (step.allows_surplus) bind_growing_sizes(generated.growing_sizes, step);
    steps.push_back(std::move(step));
  }
}

/// Layers repeat, so most steps find their list among the plan's growing sizes already.
void PlanBuilder::bind_growing_sizes(const Exprs& sizes, Step& step) {
  Exprs& all = plan_.growing_sizes;
  Hash key = 0;
  for (const Expr& size : sizes) key = mix(key, size.hash());
  const auto [offset, is_new] = size_offsets_.try_emplace(key, std::ssize(all));
  if (is_new) all.insert(all.end(), sizes.begin(), sizes.end());

  if (!external_.contains(kGrowingSizes))
    external_[kGrowingSizes] = add_slot({.kind = Kind::given, .key = kGrowingSizes, .dtype = i32});
  const int slot = external_.at(kGrowingSizes);
  plan_.slots[slot].bytes = std::ssize(all) * bytes_of(i32);
  step.uniforms = {offset->second};
  step.bindings.push_back({.buffer = static_cast<int>(step.slots.size())});
  step.slots.push_back(slot);
}

/// Puts each step in the first barrier group that follows the steps that write what it reads, and
/// the steps that use the slot that it writes. An attention may also append to caches, but then no
/// other of these steps uses them.
void PlanBuilder::add_in_barrier_groups(std::vector<Step> added, std::vector<Step>& steps) {
  const int start = barrier_groups_;
  std::unordered_map<int, int> last_write;  // The barrier group, by slot.
  for (Step& step : added) {
    Slot& result = plan_.slots[step.slots.front()];
    int group = std::max(start, result.last + 1);
    for (const int input : std::span(step.slots).subspan(1)) {
      if (last_write.contains(input)) group = std::max(group, last_write[input] + 1);
    }
    step.barrier_group = last_write[step.slots.front()] = group;
    if (result.first < 0) result.first = group;
    for (const int slot : step.slots)
      plan_.slots[slot].last = std::max(plan_.slots[slot].last, group);
    barrier_groups_ = std::max(barrier_groups_, group + 1);
  }
  delay_steps_of_weights(added);
  std::ranges::stable_sort(added, {}, &Step::barrier_group);
  std::ranges::move(added, std::back_inserter(steps));
}

/// A step that reads only weights could run first, but then all such results would be held at once.
/// So it waits until just before the next step, if that alone reads it.
void PlanBuilder::delay_steps_of_weights(std::vector<Step>& steps) {
  const auto is_weight = [&](int slot) { return plan_.slots[slot].kind == Kind::weight; };
  std::unordered_map<int, int> uses;
  for (const Step& step : steps) {
    for (const int slot : step.slots) ++uses[slot];
  }
  for (std::size_t i = 0; i + 1 < steps.size(); ++i) {
    const std::span<const int> slots = steps[i].slots;
    const Step& next = steps[i + 1];
    if (uses[slots.front()] == 2 && std::ranges::count(next.slots, slots.front()) == 1 &&
        std::ranges::all_of(slots.subspan(1), is_weight))
      plan_.slots[slots.front()].first = steps[i].barrier_group = next.barrier_group - 1;
  }
}

Step PlanBuilder::begin_loop(const Dim& trips) const {
  return {.count = trips.expr(), .barrier_group = barrier_groups_};
}

void PlanBuilder::end_loop(Step& loop, const std::vector<std::pair<Hash, Hash>>& state) {
  // What the body reads from before the loop is read again in every trip.
  for (Slot& slot : plan_.slots) {
    if (slot.first < loop.barrier_group && slot.last >= loop.barrier_group)
      slot.last = barrier_groups_;
  }
  for (const auto& [read, written] : state) {
    const auto [now, next] = loop.swaps.emplace_back(results_.at(read), results_.at(written));
    plan_.slots[next].first = plan_.slots[now].first;
    plan_.slots[next].last = plan_.slots[now].last = barrier_groups_;
  }
}

void PlanBuilder::keep(Hash key) {
  const auto found = results_.find(key);
  if (found != results_.end()) plan_.slots[found->second].kind = Kind::kept;
}

Plan PlanBuilder::finish(std::vector<Step> steps) && {
  plan_.steps = std::move(steps);
  return std::move(plan_);
}

int PlanBuilder::slot_of(const KernelBuffer& buffer, const Fusion& fusion, bool setup,
                         bool written) {
  const Value& value = buffer.value;
  if (const auto found = written_.find(value.hash()); found != written_.end()) return found->second;
  const bool is_weight = setup || value->is_constant;
  if (!is_weight && find_cache(context_.caches, &InPlaceCache::storage, value.hash()) == nullptr) {
    if (written) return written_[value.hash()] = add_slot(buffer.slot);
    if (const auto found = results_.find(value.hash()); found != results_.end())
      return found->second;
  }
  const Hash key = is_weight ? weight_key(value, fusion) : value.hash();
  if (const auto found = external_.find(key); found != external_.end()) return found->second;

  Slot slot = buffer.slot;
  slot.kind = is_weight ? Kind::weight : Kind::given;
  slot.key = key;
  if (value->primitive == Primitive::constant) slot.constant = {value.dtype(), value->data};
  if (is_weight && !context_.is_loaded(key)) missing_weights_.push_back(key);
  return external_[key] = add_slot(std::move(slot));
}

int PlanBuilder::add_slot(Slot slot) {
  plan_.slots.push_back(std::move(slot));
  return static_cast<int>(plan_.slots.size()) - 1;
}

int PlanBuilder::number_of(Shader shader) {
  const Hash hash = std::hash<std::string>()(shader.source);
  for (auto [entry, end] = shaders_.equal_range(hash); entry != end; ++entry) {
    if (plan_.shaders[entry->second].source == shader.source) return entry->second;
  }
  plan_.shaders.push_back(std::move(shader));
  return shaders_.emplace(hash, static_cast<int>(plan_.shaders.size()) - 1)->second;
}

}  // namespace tilewright

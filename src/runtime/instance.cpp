#include "runtime/instance.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace tilewright {
namespace {

constexpr std::size_t kMostInstances = 32;
constexpr std::size_t kMostRecordings = 4;

/// Loops make plans of any length, and each dispatch that is recorded holds the driver's memory.
constexpr int64_t kMostRememberedDispatches = 1 << 15;

}  // namespace

Instance::Needs::Needs(const BoundPlan& plan, const std::vector<int64_t>& symbols)
    : exact(plan.grows() ? plan.exact.values(symbols) : symbols),
      bounded(plan.bounded.values(symbols)) {}

Instance::Instance(std::shared_ptr<const BoundPlan> plan, std::vector<int64_t> symbols,
                   const Capabilities& caps)
    : plan_(std::move(plan)), symbols_(std::move(symbols)), needs_(*plan_, symbols_) {
  count(plan_->plan.steps, 1);
  for (const Slot& slot : plan_->plan.slots) {
    bytes_.push_back(slot_bytes(slot, symbols_, caps));
    if (!plan_->grows() || slot.bytes.is_constant()) continue;
    // A guard keeps a tensor to the chunks that it has now.
    const int64_t most = aligned(bytes_.back(), chunk_bytes(caps));
    const int64_t bytes = std::max(bytes_.back(), kLeastGrowingBytes);
    bytes_.back() = std::min(binding_bytes(plan_->room_for(bytes)), most);
  }
  arena_ = place_temporaries(plan_->plan.slots, bytes_, caps);
}

bool Instance::serves(const BoundPlan& plan, const Needs& needs) const {
  // A much smaller run gets an instance of its own, or most workgroups would have nothing to do.
  const auto fits = [&](int64_t size, int64_t own) {
    return size <= plan.room_for(own) && own <= plan.room_for(size);
  };
  return &plan == plan_.get() && needs.exact == needs_.exact &&
         std::ranges::equal(needs.bounded, needs_.bounded, fits);
}

void Instance::count(const std::vector<Step>& steps, int64_t times) {
  for (const Step& step : steps) {
    if (!step.is_loop()) {
      dispatches_ += times;
      work_ += static_cast<double>(times) * static_cast<double>(evaluate(step.work, symbols_));
    } else if (const int64_t trips = evaluate(step.count, symbols_); trips > 0) {
      count(step.body, times * trips);
    }
  }
}

Batches Instance::record(Gpu& gpu, Hash key, const std::function<Bindings()>& bind, Timing timing,
                         double budget) {
  const bool fits = work_ <= budget;
  if (fits) budget = std::numeric_limits<double>::infinity();
  const bool budget_changed = std::exchange(budget_, budget) != budget;
  if (budget_changed) forget_recordings();

  key = mix(key, static_cast<Hash>(timing));
  const auto found = std::ranges::find(recorded_, key, &Recorded::key);
  if (found != recorded_.end()) return found->batches;

  auto [regions, owners] = bind();
  Recorder recorder(gpu, *plan_, symbols_, std::move(regions), timing);
  // Under a new budget, each batch is recorded when the time of the one before it is known.
  if (dispatches_ > kMostRememberedDispatches || (budget_changed && !fits))
    return {.rest = std::move(recorder)};
  if (recorded_.size() == kMostRecordings) recorded_.pop_back();
  Batches batches;
  while (!recorder.finished()) batches.recorded.push_back(recorder.next(budget));
  return recorded_.emplace_front(Recorded{key, std::move(batches), std::move(owners)}).batches;
}

void Instance::forget_stale_recordings() {
  recorded_.remove_if([](const Recorded& recorded) {
    return std::ranges::any_of(recorded.owners, [](const auto& owner) { return owner.expired(); });
  });
}

Instance& Instances::find(const std::shared_ptr<const BoundPlan>& plan,
                          const std::vector<int64_t>& symbols, const Capabilities& caps) {
  const Instance::Needs needs(*plan, symbols);
  const auto found = std::ranges::find_if(
      recent_, [&](const Instance& instance) { return instance.serves(*plan, needs); });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    if (recent_.size() == kMostInstances) recent_.pop_back();
    recent_.emplace_front(plan, symbols, caps);
  }
  int64_t room = kMostRememberedDispatches;
  for (Instance& instance : recent_) {
    instance.forget_stale_recordings();
    if (instance.remembered_dispatches() > room && &instance != &recent_.front())
      instance.forget_recordings();
    room -= instance.remembered_dispatches();
  }
  return recent_.front();
}

void Instances::forget_recordings() {
  for (Instance& instance : recent_) instance.forget_recordings();
}

}  // namespace tilewright

#include "runtime/instance.h"

#include <algorithm>
#include <utility>

namespace tilewright {
namespace {

constexpr std::size_t kMostInstances = 32;
constexpr std::size_t kMostRecordings = 4;

// A submission stays well below the two seconds after which display drivers reset the GPU.
constexpr int64_t kMostWorkPerUnit = 2'000'000'000;
constexpr std::size_t kMostDispatches = 4096;

class Recorder {
 public:
  Recorder(Gpu& gpu, std::span<const int64_t> symbols, std::vector<Region> regions, Timing timing)
      : gpu_(gpu), symbols_(symbols), regions_(std::move(regions)), timing_(timing) {}

  std::vector<Batch> run(const std::vector<Step>& steps) {
    add(steps);
    flush();
    return std::move(batches_);
  }

 private:
  void add(const std::vector<Step>& steps) {
    int epoch = -1;
    for (const Step& step : steps) {
      if (step.shader) {
        add_dispatch(step, std::exchange(epoch, step.epoch) != step.epoch);
        continue;
      }
      for (int64_t trips = evaluate(step.count, symbols_); trips > 0; --trips) {
        add(step.body);
        for (const auto& [a, b] : step.swaps) std::swap(regions_[a], regions_[b]);
      }
    }
  }

  void add_dispatch(const Step& step, bool waits) {
    const Capabilities& caps = gpu_.capabilities();
    const int64_t work = evaluate(step.work, symbols_);
    if (work_ + work > kMostWorkPerUnit * caps.compute_units || steps_.size() == kMostDispatches)
      flush();
    work_ += work;
    dispatches_.emplace_back(dispatch_of(step, symbols_, regions_, caps)).waits = waits;
    steps_.push_back(&step);
  }

  void flush() {
    if (steps_.empty()) return;
    batches_.push_back(
        {gpu_.record(std::exchange(dispatches_, {}), timing_), std::exchange(steps_, {})});
    work_ = 0;
  }

  Gpu& gpu_;
  std::span<const int64_t> symbols_;
  std::vector<Region> regions_;
  Timing timing_;
  std::vector<Batch> batches_;
  std::vector<Dispatch> dispatches_;
  std::vector<const Step*> steps_;
  int64_t work_ = 0;
};

}  // namespace

Instance::Instance(std::shared_ptr<const Plan> plan, std::vector<int64_t> symbols,
                   const Capabilities& caps)
    : plan_(std::move(plan)), symbols_(std::move(symbols)) {
  for (const Slot& slot : plan_->slots) bytes_.push_back(slot_bytes(slot, symbols_, caps));
  arena_ = place_temporaries(plan_->slots, bytes_, caps);
}

Batches Instance::record(Gpu& gpu, std::vector<Region> regions, Timing timing) {
  // A recording keeps its buffers alive, so their addresses cannot come to mean others.
  auto key = static_cast<Hash>(timing);
  for (const Region& region : regions)
    key = mix(mix(key, reinterpret_cast<std::uintptr_t>(region.buffer.get())), region.offset);
  const auto found = std::ranges::find(recorded_, key, &std::pair<Hash, Batches>::first);
  if (found != recorded_.end()) return found->second;
  if (recorded_.size() == kMostRecordings) recorded_.pop_back();
  auto batches = Recorder(gpu, symbols_, std::move(regions), timing).run(plan_->steps);
  return recorded_
      .emplace_front(key, std::make_shared<const std::vector<Batch>>(std::move(batches)))
      .second;
}

Instance& Instances::find(const std::shared_ptr<const Plan>& plan,
                          const std::vector<int64_t>& symbols, const Capabilities& caps) {
  const auto found = std::ranges::find_if(
      recent_, [&](const Instance& instance) { return instance.is_for(*plan, symbols); });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    if (recent_.size() == kMostInstances) recent_.pop_back();
    recent_.emplace_front(plan, symbols, caps);
  }
  return recent_.front();
}

void Instances::forget_recordings() {
  for (Instance& instance : recent_) instance.forget_recordings();
}

}  // namespace tilewright

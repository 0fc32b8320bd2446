#include "runtime/weights.h"

#include <utility>

namespace tilewright {
namespace {

/// A job takes no more steps or uploads once it has allocated this much.
constexpr int64_t kBatchBytes = 16 << 20;

}  // namespace

class Weights::Loader : public std::enable_shared_from_this<Loader> {
 public:
  Loader(Weights& weights, Device::State& device, Plan& plan, Done done)
      : weights_(weights),
        device_(device),
        plan_(plan),
        done_(std::move(done)),
        regions_(plan.slots.size()),
        uses_(plan.slots.size()) {
    for_each_dispatch(plan, [&](const Step& step) {
      for (const int slot : step.slots) ++uses_[slot];
    });
  }

  void go_on(const std::exception_ptr& error) {
    if (error) return done_(error);
    Job job;
    try {
      job = next_job();
    } catch (...) {
      return done_(std::current_exception());
    }
    if (job.uploads.empty() && !job.recording) return finish();
    device_.submit(std::move(job),
                   [self = shared_from_this()](const std::exception_ptr& failure, const auto&) {
                     self->go_on(failure);
                   });
  }

 private:
  Job next_job() {
    Job job;
    allocated_ = 0;
    std::vector<Dispatch> dispatches;
    for (; next_step_ < plan_.setup.size() && allocated_ < kBatchBytes; ++next_step_) {
      const Step& step = plan_.setup[next_step_];
      for (const int slot : step.slots) provide(slot, job);
      dispatches.push_back(dispatch_of(step, {}, regions_, device_.gpu().capabilities()));
      for (const int slot : step.slots) {
        if (--uses_[slot] == 0) regions_[slot] = {};
      }
    }
    for (; next_slot_ < std::ssize(plan_.slots) && allocated_ < kBatchBytes; ++next_slot_) {
      if (is_read(next_slot_)) provide(next_slot_, job);
    }
    if (!dispatches.empty())
      job.recording = device_.gpu().record(std::move(dispatches), Timing::none);
    return job;
  }

  bool is_read(int slot) const {
    return plan_.slots[slot].kind == Slot::Kind::weight && uses_[slot] > 0;
  }

  void provide(int number, Job& job) {
    const Slot& slot = plan_.slots[number];
    Region& region = regions_[number];
    if (region.buffer) return;
    region = {slot.buffer, 0, binding_bytes(evaluate(slot.bytes, {}))};
    if (region.buffer) return;
    region.buffer = device_.allocate(region.bytes);
    allocated_ += region.bytes;
    if (slot.value->primitive == Primitive::constant)
      job.uploads.push_back({region, slot.value->data.bytes});
  }

  void finish() {
    for (int i = 0; i < std::ssize(plan_.slots); ++i) {
      Slot& slot = plan_.slots[i];
      slot.buffer = std::move(regions_[i].buffer);
      if (slot.buffer) weights_.loaded_[slot.key] = {slot.value, slot.buffer};
    }
    done_(nullptr);
  }

  Weights& weights_;
  Device::State& device_;
  Plan& plan_;
  Done done_;
  std::vector<Region> regions_;
  std::vector<int> uses_;  // Of each slot, by steps that have not run.
  std::size_t next_step_ = 0;
  int next_slot_ = 0;
  int64_t allocated_ = 0;
};

std::shared_ptr<Buffer> Weights::find(Hash key) const {
  const auto found = loaded_.find(key);
  return found == loaded_.end() ? nullptr : found->second.buffer;
}

void Weights::drop_unused() {
  std::erase_if(loaded_, [](const auto& entry) { return entry.second.buffer.use_count() == 1; });
}

void Weights::load(Device::State& device, Plan& plan, Done done) {
  std::make_shared<Loader>(*this, device, plan, std::move(done))->go_on(nullptr);
}

}  // namespace tilewright

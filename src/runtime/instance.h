// A plan fitted to the sizes of one run or, if they grow from run to run, to a range of them.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "compiler/arena.h"
#include "runtime/recorder.h"

namespace tilewright {

class Instance {
 public:
  Instance(std::shared_ptr<const BoundPlan> plan, std::vector<int64_t> symbols,
           const Capabilities& caps);

  /// What decides whether an instance of a plan serves a run.
  struct Needs {
    Needs(const BoundPlan& plan, const std::vector<int64_t>& symbols);

    std::vector<int64_t> exact;
    std::vector<int64_t> bounded;
  };

  bool serves(const BoundPlan& plan, const Needs& needs) const;

  int64_t bytes(int slot) const { return bytes_[slot]; }
  const Arena& arena() const { return arena_; }

  struct Bindings {
    std::vector<Region> regions;  ///< For each slot.

    /// Of the tensors among them that the caller may drop for good.
    std::vector<std::weak_ptr<const void>> owners;
  };

  /// The dispatches, in batches of up to `budget` of work. The last few are remembered by `key`,
  /// which must tell bindings apart, unless the plan is too long for that or its batches are still
  /// changing.
  Batches record(Gpu& gpu, Hash key, const std::function<Bindings()>& bind, Timing timing,
                 double budget);
  void forget_recordings() { recorded_.clear(); }

  /// Forgets those that only keep a dropped tensor's memory from being freed.
  void forget_stale_recordings();

  int64_t remembered_dispatches() const { return dispatches_ * std::ssize(recorded_); }

 private:
  struct Recorded {
    Hash key = 0;
    Batches batches;
    std::vector<std::weak_ptr<const void>> owners;
  };

  /// Adds `steps`, each done so many `times`, to the dispatches and the work.
  void count(const std::vector<Step>& steps, int64_t times);

  std::shared_ptr<const BoundPlan> plan_;
  std::vector<int64_t> symbols_;
  Needs needs_;  // Of the run that it was made for.
  std::vector<int64_t> bytes_;
  Arena arena_;
  int64_t dispatches_ = 0;
  double work_ = 0;
  double budget_ = 0;  // Of the last run. It is infinite if all of the work was within it.
  std::list<Recorded> recorded_;  // The newest first.
};

/// The instances that were used last.
class Instances {
 public:
  Instance& find(const std::shared_ptr<const BoundPlan>& plan, const std::vector<int64_t>& symbols,
                 const Capabilities& caps);
  void forget_recordings();

 private:
  std::list<Instance> recent_;  // The newest first.
};

}  // namespace tilewright

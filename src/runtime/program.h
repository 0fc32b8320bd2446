// Everything that has been planned for a session: a tree of stages. A run takes a path down it,
// choosing each stage by its guards and reading back what the next ones depend on.
#pragma once

#include <deque>
#include <list>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "compiler/compiler.h"
#include "runtime/weights.h"

namespace tilewright {

/// A stage on a device, and a node of the tree.
struct BoundStage : Stage {
  BoundStage(Stage stage, BoundPlan its_plan);
  ~BoundStage();  ///< Does not recurse, however many follow it.

  std::shared_ptr<BoundPlan> plan;
  Formulas conditions;             ///< Its guards.
  Formulas cache_rows;             ///< For each cache: the rows of its storage, and of its present.
  std::unordered_set<Hash> reads;  ///< What a run must hold, densely, for it.

  /// The position among the run's inputs of each argument, and of each cache's storage.
  std::unordered_map<Hash, int> input_of;

  /// A slot whose buffer may be another in each run, and its position among the inputs, or -1.
  struct RunSlot {
    int slot = 0;
    int input = -1;
  };
  std::vector<RunSlot> run_slots;

  bool assumed_wrongly = false;  ///< A run found that a cache does not grow at its end.
  std::list<std::shared_ptr<BoundStage>> next;  ///< The last used first.
  bool used = true;                             ///< Since stale stages were last dropped.
};

class Program {
 public:
  using Found = std::function<void(std::exception_ptr error, std::shared_ptr<BoundStage> stage)>;

  Program(Device::State& device, Model model, const SessionOptions& options);

  const Model& model() const { return compiler_.model(); }
  const Signature& signature() const { return compiler_.signature(); }

  /// The stage that follows `previous`, or a first one, for these symbols. If there is none, it is
  /// planned, compiled and given its weights. `found` must keep the Program alive.
  void find(const std::shared_ptr<BoundStage>& previous, const std::vector<int64_t>& symbols,
            const Cancellation& cancellation, Found found);

  /// Calls `find` again for those who wait on another's stage, so that the cancelled ones leave.
  void retry_waiting();

  /// Later runs are planned afresh, with `choose`. Weights stay.
  void replan(ChooseSchedule choose);
  const Target& target() const { return compiler_.target(); }
  const Capabilities& caps() const { return target().caps; }

  std::vector<std::shared_ptr<CachedShader>> shaders() const;
  int64_t stages_planned() const { return stages_planned_; }
  int64_t shaders_compiled() const { return shaders_compiled_; }

 private:
  std::shared_ptr<BoundStage> plan_stage(const BoundStage* previous,
                                         const std::vector<int64_t>& symbols);
  void drop_stale_stages();
  void compile(const BoundPlan& plan, const Cancellation& cancellation, Done done);

  Device::State& device_;
  Compiler compiler_;
  Weights weights_;
  std::list<std::shared_ptr<BoundStage>> first_;

  // Stages share weights, so one is made ready at a time.
  bool busy_ = false;
  std::deque<std::function<void()>> waiting_;

  int64_t stages_planned_ = 0;
  int64_t planned_at_last_drop_ = 0;
  int64_t shaders_compiled_ = 0;
};

}  // namespace tilewright

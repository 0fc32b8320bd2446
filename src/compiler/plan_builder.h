// Filling a plan with the kernels of fused groups: their shaders, slots and barrier groups.
#pragma once

#include <unordered_map>

#include "compiler/generated_kernels.h"

namespace tilewright {

class PlanBuilder {
 public:
  explicit PlanBuilder(const PlanContext& context) : context_(context) {}

  /// Gives a slot to `value`, which the next fusion computes as `result`. The fusions after that
  /// one find it under `key`.
  void expect_result(const Value& value, const Value& result, Hash key);

  /// Appends the dispatches of `fusion` to `steps`. Those that make weights go to the setup.
  void add_fusion(const Fusion& fusion, std::vector<Step>& steps);

  /// A step that repeats the fusions that are added to its body, until `end_loop`.
  Step begin_loop(const Dim& trips) const;

  /// `state` has the key of each result that a trip reads, and of the one that it writes in its
  /// place for the next trip.
  void end_loop(Step& loop, const std::vector<std::pair<Hash, Hash>>& state);

  /// Makes the result under `key`, if there is one, outlast the plan's steps.
  void keep(Hash key);

  Plan finish(std::vector<Step> steps) &&;

 private:
  void add_weights(const Fusion& fusion, const std::unordered_map<Hash, const Group*>& makers);
  void add_passes(const Group& group, std::vector<GeneratedKernel> kernels, const Fusion& fusion,
                  bool setup, std::vector<Step>& steps);
  void add_dispatches(GeneratedKernel generated, const Fusion& fusion, bool setup,
                      std::vector<Step>& steps);
  void delay_steps_of_weights(std::vector<Step>& steps);
  void add_in_barrier_groups(std::vector<Step> added, std::vector<Step>& steps);
  void bind_growing_sizes(const Exprs& sizes, Step& step);
  int slot_of(const KernelBuffer& buffer, const Fusion& fusion, bool setup, bool written);
  int add_slot(Slot slot);
  int number_of(Shader shader);

  const PlanContext& context_;
  Plan plan_;
  int barrier_groups_ = 0;
  std::unordered_multimap<Hash, int> shaders_;      // By the hash of their text.
  std::unordered_map<Hash, int64_t> size_offsets_;  // In the growing sizes, by the hash of a list.

  // Slots, by key.
  std::unordered_map<Hash, int> written_;   // By the present fusion.
  std::unordered_map<Hash, int> results_;   // Of earlier fusions.
  std::unordered_map<Hash, int> external_;  // Weights, and what is given.

  std::vector<int> expected_;          // The slots of the present fusion's results.
  std::vector<Hash> missing_weights_;  // Read, not loaded, and not yet given a setup.
};

}  // namespace tilewright

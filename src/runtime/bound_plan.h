// A plan joined to one device: a pipeline for each of its shaders, a buffer for each of its
// weights.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compiler/formulas.h"
#include "compiler/plan.h"
#include "runtime/device.h"
#include "tilewright/tensor.h"

namespace tilewright {

/// In a plan that grows, a tensor whose size changes has room for at least this many bytes. So a
/// short mask does not outgrow its recording every few tokens.
inline constexpr int64_t kLeastGrowingBytes = 16 << 10;

struct BoundPlan {
  Plan plan;  ///< Its shaders have moved to `shaders`, where all plans on the device share them.
  std::vector<std::shared_ptr<CachedShader>> shaders = {};

  /// By slot. Null for a slot that is no weight, and for a weight that is not loaded.
  std::vector<std::shared_ptr<Buffer>> weights = {};

  Formulas growing_sizes = {};

  /// Of a plan with growing sizes: all else that its arena and its commands depend on. An instance
  /// serves any run that has the same `exact` sizes, and whose `bounded` ones are within its room.
  Formulas exact = {};
  Formulas bounded = {};

  bool grows() const { return !plan.growing_sizes.empty(); }

  /// What is set aside for a bounded size: an eighth more if the plan grows, unless it is large.
  int64_t room_for(int64_t size) const;

  /// The contents of the slot of growing sizes.
  Tensor growing_sizes_at(std::span<const int64_t> symbols) const;

  /// `step` for these values of the symbols, with slot `i` in `regions[i]`.
  Dispatch dispatch(const Step& step, std::span<const int64_t> symbols,
                    std::span<const Region> regions, const Capabilities& caps) const;
};

class Weights;

/// Gives `plan` what already exists. The other pipelines and weights are still to be made.
BoundPlan bind_plan(Plan plan, Device::State& device, const Weights& loaded);

}  // namespace tilewright

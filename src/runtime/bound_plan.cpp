#include "runtime/bound_plan.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/error.h"
#include "device/large_buffers.h"
#include "runtime/weights.h"

namespace tilewright {
namespace {

/// A larger size gets no room, which could take it past a limit of the device.
constexpr int64_t kMostSizeWithRoom = 32 << 20;

/// The distinct expressions that are not constant.
Formulas varying(Exprs sizes) {
  std::unordered_set<Hash> seen;
  std::erase_if(sizes,
                [&](const Expr& e) { return e.is_constant() || !seen.insert(e.hash()).second; });
  return Formulas(sizes);
}

void collect_sizes(const std::vector<Step>& steps, Exprs& exact, Exprs& bounded) {
  for (const Step& step : steps) {
    (step.allows_surplus ? bounded : exact).push_back(step.count);
    exact.insert(exact.end(), step.uniforms.begin(), step.uniforms.end());
    collect_sizes(step.body, exact, bounded);
  }
}

int32_t as_uniform(int64_t size, const std::vector<std::string>& nodes) {
  if (!std::in_range<int32_t>(size)) {
    fail(ErrorKind::unsupported, "{}{}a size of {} is too large, as shaders count in 32 bits",
         join(nodes), nodes.empty() ? "" : ": ", size);
  }
  return static_cast<int32_t>(size);
}

}  // namespace

BoundPlan bind_plan(Plan plan, Device::State& device, const Weights& loaded) {
  BoundPlan bound{.plan = std::move(plan)};
  for (Shader& shader : std::exchange(bound.plan.shaders, {}))
    bound.shaders.push_back(device.intern(std::move(shader)));
  for (const Slot& slot : bound.plan.slots)
    bound.weights.push_back(slot.kind == Slot::Kind::weight ? loaded.find(slot.key) : nullptr);
  if (!bound.grows()) return bound;
  Exprs exact, bounded;
  collect_sizes(bound.plan.steps, exact, bounded);
  for (const Slot& slot : bound.plan.slots) bounded.push_back(max(slot.bytes, kLeastGrowingBytes));
  bound.growing_sizes = Formulas(bound.plan.growing_sizes);
  bound.exact = varying(std::move(exact));
  bound.bounded = varying(std::move(bounded));
  return bound;
}

int64_t BoundPlan::room_for(int64_t size) const {
  return grows() && size <= kMostSizeWithRoom ? size + (size + 7) / 8 : size;
}

Tensor BoundPlan::growing_sizes_at(std::span<const int64_t> symbols) const {
  std::vector<int32_t> sizes;
  for (const int64_t size : growing_sizes.values(symbols)) sizes.push_back(as_uniform(size, {}));
  return {{std::ssize(sizes)}, sizes};
}

Dispatch BoundPlan::dispatch(const Step& step, std::span<const int64_t> symbols,
                             std::span<const Region> regions, const Capabilities& caps) const {
  Dispatch dispatch{.pipeline = shaders[step.shader]->pipeline};
  for (const auto& [buffer, index] : step.bindings) {
    dispatch.bindings.push_back(chunk_of(regions[step.slots[buffer]], index, caps));
  }
  for (const Expr& uniform : step.uniforms)
    dispatch.uniforms.push_back(as_uniform(evaluate(uniform, symbols), step.nodes));
  int64_t groups = evaluate(step.count, symbols);
  // A shader has no second axis unless the range of its count needs one.
  if (step.allows_surplus && !step.count.is_constant())
    groups = std::min(room_for(groups), step.count.node().range.high);
  const int64_t row = caps.workgroups ? std::min<int64_t>(groups, caps.max_groups) : groups;
  dispatch.groups_x = static_cast<int>(row);
  dispatch.groups_y = static_cast<int>(row == 0 ? 0 : (groups + row - 1) / row);
  return dispatch;
}

}  // namespace tilewright

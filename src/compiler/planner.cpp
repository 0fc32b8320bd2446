#include "compiler/planner.h"

#include <utility>

#include "compiler/plan_builder.h"
#include "graph/fusion/appends.h"
#include "graph/fusion/attention.h"
#include "graph/fusion/doubles.h"
#include "graph/fusion/frontier.h"
#include "graph/fusion/quantized.h"
#include "graph/fusion/result_copies.h"
#include "graph/loop.h"
#include "graph/ops/indexing/scan.h"
#include "graph/ops/indexing/segments.h"
#include "graph/ops/indexing/sort.h"
#include "graph/ops/indexing/suppression.h"
#include "graph/ops/shapes.h"
#include "graph/ops/signal/fourier.h"
#include "graph/recurrent_rows.h"

namespace tilewright {
namespace {

/// A value to compute, and the hash under which later steps find it.
struct Goal {
  Value value;
  Hash key = 0;
};

/// `value` as the device can compute it.
Value fit_to_device(const Value& value, const Capabilities& caps) {
  switch (value->primitive) {
    case Primitive::scan: return fit_scan(value, caps);
    case Primitive::sort: return caps.workgroups ? value : sort_as_reduces(value);
    case Primitive::segments: return caps.workgroups ? value : segments_as_scan(value);
    case Primitive::fourier: return fit_fourier(value, caps);
    default: return value;
  }
}

/// The loop that must take the place of `value`, if the device cannot compute that in one kernel.
Value loop_in_place_of(const Value& value, const Target& target) {
  if (value->primitive == Primitive::suppression && !target.caps.workgroups)
    return suppression_as_loop(value);
  if (value->primitive == Primitive::recurrence && !Recurrence(value).is_one_kernel(target))
    return Recurrence(value).as_loop(target);
  return {};
}

/// Cuts the graph at its loops into parts that have none, and fuses each part.
class Planner {
 public:
  Planner(const PlanContext& context, Carried& carried)
      : context_(context), carried_(carried), builder_(context) {}

  Plan run(const Values& wanted, const Values& later) && {
    std::vector<Step> steps;
    compute(wanted, {}, later, steps);
    Carried needed;
    for (const Value& value : topological_order(joined(wanted, later), carried_)) {
      if (carried_.contains(value.hash())) needed.insert(value.hash());
    }
    for (const Value& value : wanted) builder_.keep(value.hash());
    for (const Hash key : needed) builder_.keep(key);
    carried_ = std::move(needed);
    return std::move(builder_).finish(std::move(steps));
  }

 private:
  /// Appends the steps for `values`, for `goals`, and for the part of `later` that they share.
  void compute(const Values& values, std::vector<Goal> goals, const Values& later,
               std::vector<Step>& steps) {
    Values roots = values;
    for (const Goal& goal : goals) roots.push_back(goal.value);
    for (const Value& value : topological_order(roots, carried_)) {
      if (carried_.contains(value.hash())) continue;
      if (value->primitive == Primitive::loop) {
        add_loop(value, joined(roots, later), steps);
      } else if (const Value looped = loop_in_place_of(value, context_.target)) {
        add_as_loop(value, looped, joined(roots, later), steps);
      }
    }
    std::unordered_set<Hash> seen;
    for (const Value& value : joined(values, frontier(roots, later, carried_))) {
      const bool present = value->primitive == Primitive::input || carried_.contains(value.hash());
      if (!present && seen.insert(value.hash()).second) goals.push_back({value, value.hash()});
    }
    add_goals(goals, steps);
  }

  void add_as_loop(const Value& value, const Value& looped, const Values& later,
                   std::vector<Step>& steps) {
    if (value->origin) attribute(looped, value->origin);
    carried_.insert(value.hash());
    compute({}, {{looped, value.hash()}}, later, steps);
  }

  /// `part` is any one of the loop's results. The state is stored before the loop, written to a
  /// second set of slots in each trip, and copied to the results after it.
  void add_loop(const Value& part, const Values& later, std::vector<Step>& steps) {
    const Loop& loop = *part->loop;
    const Values finals = results_of_loop(part);
    std::vector<Goal> before, during, after;
    std::vector<std::pair<Hash, Hash>> swapped;
    for (std::size_t i = 0; i < finals.size(); ++i) {
      const Value& state = loop.state[i];
      const Hash next = mix(state.hash(), "next");
      if (part->origin) attribute(loop.next[i], part->origin);
      before.push_back({part->inputs[i], state.hash()});
      during.push_back({loop.next[i], next});
      after.push_back({state, finals[i].hash()});
      if (state.size() != 0) swapped.emplace_back(state.hash(), next);
    }
    for (const Value& final : finals) carried_.insert(final.hash());
    compute({part->inputs.begin() + std::ssize(finals), part->inputs.end()}, before, later, steps);

    Step repeated = builder_.begin_loop(loop.trips);
    const Carried outside = carried_;
    compute({}, during, {}, repeated.body);
    carried_ = outside;
    builder_.end_loop(repeated, swapped);
    steps.push_back(std::move(repeated));
    add_goals(after, steps);
  }

  /// Appends the steps for `goals`. Every loop that they depend on has been added.
  void add_goals(std::vector<Goal> goals, std::vector<Step>& steps) {
    const Capabilities& caps = context_.target.caps;
    std::erase_if(goals, [](const Goal& goal) { return goal.value.size() == 0; });
    Values results;
    for (const Goal& goal : goals) results.push_back(goal.value);
    results = fit_doubles(results, carried_, context_.read_back, caps);
    results = rewrite_graph(results, carried_,
                            [&](const Value& value) { return fit_to_device(value, caps); });
    results = read_from_storage(results, context_.caches, carried_);
    if (context_.fusion.across_operators) {
      results = fuse_attention(results, carried_, caps, context_.fusion.half);
      results = keep_quantized(results, carried_, caps);
    }
    for (int i = 0; const auto& [value, key] : goals) {
      Value& result = results[i];
      if (find_cache(context_.caches, &InPlaceCache::present, key) != nullptr) {
        result = storage_behind(result);
      } else {
        // A step leaves most of its buffer as it is, so nothing may copy its result.
        if (result->primitive != Primitive::recurrence_step) result = as_result(result, i);
      }
      ++i;
    }
    Fusion fusion = fuse(results, carried_, caps, context_.fusion);
    if (!context_.caches.empty()) fuse_appends(fusion, caps);
    results = drop_result_copies(fusion, results);
    for (int i = 0; const auto& [value, key] : goals) {
      if (find_cache(context_.caches, &InPlaceCache::present, key) == nullptr)
        builder_.expect_result(value, results[i], key);
      ++i;
    }
    builder_.add_fusion(fusion, steps);
    for (const auto& [value, key] : goals) {
      if (!value->is_constant) carried_.insert(key);
    }
  }

  const PlanContext& context_;
  Carried& carried_;
  PlanBuilder builder_;
};

}  // namespace

Plan make_plan(const PlanContext& context, const Values& wanted, const Values& later,
               Carried& carried) {
  return Planner(context, carried).run(wanted, later);
}

}  // namespace tilewright

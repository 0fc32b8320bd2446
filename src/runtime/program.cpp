#include "runtime/program.h"

#include <algorithm>
#include <utility>

namespace tilewright {
namespace {

/// If more stages than this follow the same one, the longest unused of them is dropped.
constexpr std::size_t kMostAlternatives = 64;

/// Branches on data multiply the paths. A stage is dropped if no run takes it while this many
/// others are planned.
constexpr int64_t kStagesToGoStale = 256;

}  // namespace

BoundStage::BoundStage(Stage stage, BoundPlan its_plan)
    : Stage(std::move(stage)),
      plan(std::make_shared<BoundPlan>(std::move(its_plan))),
      conditions(guards) {
  Exprs rows;
  for (const InPlaceCache& cache : caches) {
    for (const Value& value : {cache.storage, cache.present})
      rows.push_back(value.dim(cache.update.axis).expr());
  }
  cache_rows = Formulas(rows);
  for (int i = 0; const Value& argument : arguments) input_of[argument.hash()] = i++;
  for (const InPlaceCache& cache : caches) input_of[cache.storage.hash()] = cache.input;
  for (int i = 0; const Slot& slot : plan->plan.slots) {
    if (slot.kind == Slot::Kind::given) {
      reads.insert(slot.key);
      run_slots.push_back({i, input_of.contains(slot.key) ? input_of.at(slot.key) : -1});
    } else if (slot.kind == Slot::Kind::kept) {
      run_slots.push_back({i});
    }
    ++i;
  }
  for (const Value& value : wanted) reads.insert(value.hash());
  for (const HostCheck& check : checks) reads.insert(check.source().hash());
  if (!host_step) return;
  for (const Value& source : host_step->sources()) reads.insert(source.hash());
}

BoundStage::~BoundStage() {
  for (; !next.empty(); next.pop_front()) {
    if (next.front().use_count() == 1) next.splice(next.end(), next.front()->next);
  }
}

Program::Program(Device::State& device, Model model, const SessionOptions& options)
    : device_(device),
      compiler_(std::move(model), device.gpu().target(), device.gpu().info(), options) {}

void Program::find(const std::shared_ptr<BoundStage>& previous, const std::vector<int64_t>& symbols,
                   const Cancellation& cancellation, Found found) {
  if (!previous && stages_planned_ - planned_at_last_drop_ >= kStagesToGoStale) drop_stale_stages();
  auto& stages = previous ? previous->next : first_;
  const auto match = std::ranges::find_if(
      stages, [&](const auto& stage) { return stage->conditions.all_hold(symbols); });
  if (match != stages.end()) {
    stages.splice(stages.begin(), stages, match);
    stages.front()->used = true;
    return found(nullptr, stages.front());
  }

  std::shared_ptr<BoundStage> stage;
  try {
    cancellation.check();
    if (busy_)
      return waiting_.push_back([=, this] { find(previous, symbols, cancellation, found); });
    stage = plan_stage(previous.get(), symbols);
  } catch (...) {
    return found(std::current_exception(), nullptr);
  }
  busy_ = true;
  const Done ready = [this, &stages, previous, stage,
                      found = std::move(found)](const std::exception_ptr& error) {
    busy_ = false;
    if (!error) stages.push_front(stage);
    if (stages.size() > kMostAlternatives) {
      stages.pop_back();
      weights_.drop_unused();
    }
    found(error, stage);
    retry_waiting();
  };
  compile(*stage->plan, cancellation,
          [this, stage, cancellation, ready](const std::exception_ptr& error) {
            error ? ready(error) : weights_.load(device_, *stage->plan, cancellation, ready);
          });
}

void Program::retry_waiting() {
  for (const auto& retry : std::exchange(waiting_, {})) retry();
}

void Program::drop_stale_stages() {
  planned_at_last_drop_ = stages_planned_;
  for (std::vector pending{&first_}; !pending.empty();) {
    auto& stages = *pending.back();
    pending.pop_back();
    stages.remove_if([](const auto& stage) { return !std::exchange(stage->used, false); });
    for (const auto& stage : stages) pending.push_back(&stage->next);
  }
  weights_.drop_unused();
}

std::shared_ptr<BoundStage> Program::plan_stage(const BoundStage* previous,
                                                const std::vector<int64_t>& symbols) {
  ++stages_planned_;
  auto [stage, plan] =
      compiler_.compile(previous, symbols, [&](Hash key) { return weights_.find(key) != nullptr; });
  return std::make_shared<BoundStage>(std::move(stage),
                                      bind_plan(std::move(plan), device_, weights_));
}

void Program::compile(const BoundPlan& plan, const Cancellation& cancellation, Done done) {
  std::vector<std::shared_ptr<CachedShader>> pending;
  std::vector<Shader> shaders;
  for (const std::shared_ptr<CachedShader>& cached : plan.shaders) {
    if (cached->pipeline) continue;
    pending.push_back(cached);
    shaders.push_back(cached->shader);
  }
  if (pending.empty()) return done(nullptr);
  shaders_compiled_ += std::ssize(pending);
  const Gpu::Compiled compiled = [pending, done](const std::exception_ptr& error,
                                                 Gpu::Pipelines pipelines) {
    for (std::size_t i = 0; i < pending.size() && !error; ++i)
      pending[i]->pipeline = std::move(pipelines[i]);
    done(error);
  };
  try {
    device_.gpu().compile(std::move(shaders), cancellation, compiled);
  } catch (...) {
    done(std::current_exception());
  }
}

void Program::replan(ChooseSchedule choose) {
  compiler_.schedule_with(std::move(choose));
  first_.clear();
}

std::vector<std::shared_ptr<CachedShader>> Program::shaders() const {
  std::vector<std::shared_ptr<CachedShader>> found;
  std::unordered_set<const CachedShader*> seen;
  for (std::list stages = first_; !stages.empty(); stages.pop_front()) {
    const BoundPlan& bound = *stages.front()->plan;
    for_each_dispatch(bound.plan, [&](const Step& step) {
      const std::shared_ptr<CachedShader>& cached = bound.shaders[step.shader];
      if (seen.insert(cached.get()).second) found.push_back(cached);
    });
    stages.insert(stages.end(), stages.front()->next.begin(), stages.front()->next.end());
  }
  return found;
}

}  // namespace tilewright

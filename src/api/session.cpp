#include "tilewright/session.h"

#include <utility>

#include "core/fork.h"
#include "runtime/run.h"

namespace tilewright {

Session::Session(const Device& device, const Model& model, const SessionOptions& options)
    : state_(new State(device.state(), model, options), [](State* state) {
        if (drivers_are_inherited()) return;
        const std::shared_ptr<Device::State> owner = state->device;
        const auto held = owner->lock();
        delete state;
      }) {}

const Model& Session::model() const { return state_->program.model(); }

void Session::run(const Tensors& inputs, RunOptions options, Completion<Tensors> done) const {
  start_run(state_, inputs, options, Timing::whole, {},
            [done = std::move(done)](const std::exception_ptr& error, Outcome outcome) {
              done(error, std::move(outcome.outputs));
            });
}

void Session::profile(const Tensors& inputs, Completion<std::vector<KernelTime>> done) const {
  start_profile(state_, inputs, {}, std::move(done));
}

void Session::prepare(const Shapes& shapes, std::function<void(std::exception_ptr)> done) const {
  start_prepare(state_, shapes, {}, std::move(done));
}

std::vector<ShaderText> Session::shaders() const {
  const auto held = state_->device->lock();
  std::vector<ShaderText> texts;
  for (const auto& cached : state_->program.shaders()) {
    texts.push_back(shader_text(cached->shader, texts.size(), state_->program.caps().language));
  }
  return texts;
}

SessionStatistics Session::statistics() const {
  const auto held = state_->device->lock();
  SessionStatistics statistics = state_->last_run;
  statistics.programs = state_->program.stages_planned();
  statistics.pipelines = state_->program.shaders_compiled();
  return statistics;
}

}  // namespace tilewright

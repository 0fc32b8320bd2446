#include "runtime/tuning.h"

#include "kernels/trial.h"
#include "runtime/forwarding_gpu.h"
#include "tilewright/tune.h"

namespace tilewright::test {
namespace {

TEST_CASE("a tuning is found again under a driver's name that ends in a space") {
  const DeviceInfo device{.name = "gpu", .driver = "driver "};
  const Winners winners{{"problem", parse_schedule("registers tile=32x32x8 work=4x4")}};
  TuningFile file("");
  file.of(device) = winners;
  CHECK(TuningFile(file.contents()).of(device) == winners);
  CHECK(TuningFile(file.contents()).of({.name = "gpu", .driver = "newer"}).empty());
}

/// Only the shaders that it compiles first give right answers.
class MiscompilingGpu final : public ForwardingGpu {
 public:
  using ForwardingGpu::ForwardingGpu;

  void compile(std::vector<Shader> shaders, Compiled done) override {
    for (Shader& shader : shaders) {
      for (auto at = shader.source.find("= 0.;"); has_compiled_ && at != std::string::npos;
           at = shader.source.find("= 0.;"))
        shader.source[at + 2] = '9';
    }
    has_compiled_ = true;
    ForwardingGpu::compile(std::move(shaders), std::move(done));
  }

 private:
  bool has_compiled_ = false;
};

/// Its timer gives 1 ms to the pipeline that ran first, which is the heuristic's. Any other takes
/// half of that when it is timed alone, and the given time in a whole run.
class InventedTimeGpu final : public ForwardingGpu {
 public:
  InventedTimeGpu(const Device& real, double in_whole_run)
      : ForwardingGpu(real), in_whole_run_(in_whole_run) {}

  std::shared_ptr<Recording> record(std::vector<Dispatch> dispatches, Timing timing) override {
    if (first_ == nullptr) first_ = dispatches.front().pipeline;
    const bool alone = timing == Timing::each;
    const double others = alone ? 0.5 : in_whole_run_;
    std::vector<double> times(alone ? dispatches.size() : 1);
    times.front() = dispatches.front().pipeline == first_ ? 1 : others;
    const auto recording = ForwardingGpu::record(std::move(dispatches), timing);
    times_[recording.get()] = std::move(times);
    return recording;
  }

  void submit(Job job, Completed done) override {
    auto retimed = [done = std::move(done), times = times_[job.recording.get()]](
                       const std::exception_ptr& error, const auto&) { done(error, times); };
    ForwardingGpu::submit(std::move(job), std::move(retimed));
  }

 private:
  double in_whole_run_;
  std::shared_ptr<Pipeline> first_;
  std::map<const Recording*, std::vector<double>> times_;
};

Tuning tune_product(const Device& device, const SessionOptions& session = {},
                    const TuneOptions& options = {.budget = std::chrono::milliseconds(1)}) {
  Trial g;
  const Model model =
      g.model({{"y", g.matmul(g.given(seeded({16, 16}, 1)), g.given(seeded({16, 16}, 2)))}});
  return tune(device, model, g.inputs(), session, options);
}

std::string winner(const Tuning& tuning, const Device& device) {
  return to_string(TuningFile(tuning.text).of(device.info()).at(tuning.trials.front().problem));
}

TEST_CASE("tuning never times a schedule whose answers are wrong") {
  const Device real({.backend = Backend::vulkan});
  int rounds = 0;
  const TuneOptions options{.budget = std::chrono::seconds(1),
                            .progress = [&](double) { ++rounds; }};
  const Tuning tuning = tune_product(meddled<MiscompilingGpu>(real).first, {}, options);
  CHECK(rounds > 0);
  for (const auto& trial : tuning.trials) CHECK(trial.schedule == tuning.trials.front().schedule);
  CHECK(winner(tuning, real) == tuning.trials.front().schedule);
}

TEST_CASE("a schedule that is fastest alone wins only if whole runs are faster too") {
  const Device real({.backend = Backend::vulkan});
  const Tuning gain = tune_product(meddled<InventedTimeGpu>(real, 0.75).first);
  CHECK(winner(gain, real) == gain.trials.at(1).schedule);
  CHECK(gain.tuned_milliseconds == 0.75);
  CHECK(gain.untuned_milliseconds == 1);

  const Tuning loss = tune_product(meddled<InventedTimeGpu>(real, 1.25).first);
  CHECK(winner(loss, real) == loss.trials.at(0).schedule);
  CHECK(loss.tuned_milliseconds == 1);
}

TEST_CASE("tuning again, however briefly, keeps a winner that is still the fastest") {
  const Device real({.backend = Backend::vulkan});
  const auto device = [&] { return meddled<InventedTimeGpu>(real, 0.75).first; };
  const std::string earlier = "registers tile=8x12x4 work=2x4";
  TuningFile file("");
  file.of(real.info())[tune_product(device()).trials.front().problem] = parse_schedule(earlier);
  const Tuning again = tune_product(device(), {.tuning = file.contents()});
  CHECK(winner(again, real) == earlier);
  CHECK(again.untuned_milliseconds == 1);
}

}  // namespace
}  // namespace tilewright::test

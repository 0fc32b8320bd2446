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

TEST_CASE("tuning never times a schedule whose answers are wrong") {
  const Device real({.backend = Backend::vulkan});
  Trial g;
  const Model model =
      g.model({{"y", g.matmul(g.given(seeded({16, 16}, 1)), g.given(seeded({16, 16}, 2)))}});
  int rounds = 0;
  const TuneOptions options{.budget = std::chrono::seconds(1),
                            .progress = [&](double) { ++rounds; }};
  const Tuning tuning = tune(meddled<MiscompilingGpu>(real).first, model, g.inputs(), {}, options);
  CHECK(rounds > 0);
  for (const auto& trial : tuning.trials) CHECK(trial.schedule == tuning.trials.front().schedule);
  CHECK(tuning.text.find(tuning.trials.front().schedule) != std::string::npos);
}

}  // namespace
}  // namespace tilewright::test

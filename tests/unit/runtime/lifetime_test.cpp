// What a session holds as it goes on running, and what it gives back.
#include "graph/loop.h"
#include "graph/ops.h"
#include "graph/tracer.h"
#include "kernels/trial.h"
#include "runtime/forwarding_gpu.h"

namespace tilewright::test {
namespace {

/// A model of one f32 vector, whose size `lower` may fix or not.
struct Written final : Model::State {
  struct Finished final : Tracer {
    explicit Finished(Value result) : y(std::move(result)) {}
    Stop advance(const ReadBack&) override { return {.live = {y}}; }
    std::unique_ptr<Tracer> clone() const override { return std::make_unique<Finished>(*this); }
    Value y;
  };

  explicit Written(Value (*function)(const Value&)) : lower(function) {
    inputs = {{.name = "x", .shape = std::vector<Extent>{"n"}}};
    outputs = {{.name = "y"}};
  }
  std::unique_ptr<Tracer> trace(Values arguments, const Limits&) const override {
    return std::make_unique<Finished>(lower(arguments[0]));
  }
  Value (*lower)(const Value&);
};

Model written(Value (*lower)(const Value& x)) { return Model(std::make_shared<Written>(lower)); }

Tensor plus(const Tensor& x, int64_t addend) {
  return naive_map(x, [&](float v) { return v + static_cast<float>(addend); });
}

/// Adds 1 for each of the elements.
Value counting_loop(const Value& x) {
  return repeat(0, x.dim(0), {slice(x, 0, 0, 1)},
                [](const Values& now) { return Values{now[0] + 1.0}; })[0];
}

/// It counts the dispatches that it is given, and records none of them.
struct CountingGpu final : ForwardingGpu {
  using ForwardingGpu::ForwardingGpu;

  std::shared_ptr<Recording> record(std::vector<Dispatch> dispatches, Timing /*timing*/) override {
    const auto count = std::ssize(dispatches);
    ++recordings;
    most_held = std::max(most_held, held += count);
    std::shared_ptr<Recording> empty = ForwardingGpu::record({}, Timing::none);
    return {empty.get(), [this, empty, count](Recording*) { held -= count; }};
  }

  int recordings = 0;
  int64_t held = 0;
  int64_t most_held = 0;
};

TEST_SUITE_BEGIN("lifetime");

TEST_CASE("changing shapes leave the device's memory flat, and a session gives it all back") {
  const Model model = written([](const Value& x) { return x + 1.0; });
  on_each_device("", [&](const Device& device) {
    const int64_t before = device.state()->bytes();
    {
      const Session session(device, model);
      const auto held_after_runs_from = [&](int64_t first) {
        for (int64_t size = first; size < 20'000; size += 199) {
          const Tensor x = seeded({size}, 1);
          check_equal(session.run({{"x", x}}).at("y"), plus(x, 1));
        }
        return device.state()->bytes();
      };
      const int64_t settled = held_after_runs_from(2);
      CHECK(held_after_runs_from(3) == settled);
    }
    CHECK(device.state()->bytes() == before);
  });
}

TEST_CASE("the weights of programs that are no longer kept are dropped") {
  // Each size has a program and a weight of its own, and all share one shader.
  constexpr int64_t kWeightBytes = 1 << 16;
  const Model model = written([](const Value& x) {
    const auto size = static_cast<double>(x.dim(0).fixed());
    return from_numbers(std::vector(kWeightBytes / 4, size)) + reshape(slice(x, 0, 0, 1), {});
  });
  const Device device({.backend = Backend::vulkan});
  const Session session(device, model);
  for (int64_t size = 1; size <= 100; ++size) session.prepare({{"x", {size}}});
  CHECK(device.state()->bytes() == 64 * kWeightBytes);
  const Tensors outputs = session.run({{"x", Tensor({1}, std::vector{2.0F})}});
  CHECK(outputs.at("y").values<float>().back() == 3);
}

TEST_CASE("a limit on memory refuses a run, and a smaller one then works") {
  const Device device({.backend = Backend::vulkan, .memory_limit = 1 << 20});
  const Session session(device, written([](const Value& x) { return x + 1.0; }));
  CHECK_THROWS_WITH(session.run({{"x", Tensor(f32, {1 << 20})}}),
                    doctest::Contains("more than 1 MiB"));
  const Tensor x = seeded({1000}, 1);
  check_equal(session.run({{"x", x}}).at("y"), plus(x, 1));
  CHECK(device.peak_memory() <= 1 << 20);
  CHECK(error_of([] { Tensor(f32, {int64_t{1} << 60}); }) == ErrorKind::out_of_memory);
}

TEST_CASE("buffers that are idle give way when memory runs out") {
  const Device device({.backend = Backend::vulkan, .memory_limit = 1 << 20});
  const Model model = written([](const Value& x) { return x + 1.0; });
  const Session first(device, model), second(device, model);
  for (const int64_t size : {120'000, 50'000, 20'000, 120'000}) {
    const Tensor x = seeded({size}, 1);
    for (const Session& session : {first, first, second})
      check_equal(session.run({{"x", x}}).at("y"), plus(x, 1));
  }
}

TEST_CASE("a loop may have any number of trips") {
  on_each_device("", [](const Device& device) {
    const Session session(device, written(counting_loop));
    for (const int64_t trips : {3, 70'000}) {
      const Tensors outputs = session.run({{"x", Tensor(f32, {trips})}});
      CHECK(outputs.at("y").values<float>()[0] == static_cast<float>(trips));
    }
  });
}

TEST_CASE("few dispatches are held, however many are run") {
  const Device real({.backend = Backend::vulkan});
  const auto [device, gpu] = meddled<CountingGpu>(real);
  const Session session(device, written(counting_loop));
  session.run({{"x", Tensor(f32, {200'000})}});
  CHECK(gpu->most_held <= 2 * 4096);
  for (int64_t run = 0; run < 60; ++run) session.run({{"x", Tensor(f32, {5000 + run % 20})}});
  CHECK(gpu->most_held < 40'000);
}

TEST_CASE("a few dispatches that take long are several submissions") {
  const Device real({.backend = Backend::vulkan});
  const auto [device, gpu] = meddled<CountingGpu>(real);
  const Session session(device, written([](const Value& x) {
                          return repeat(0, 4000, {x},
                                        [](const Values& now) { return Values{now[0] + 1.0}; })[0];
                        }));
  session.run({{"x", Tensor(f32, {4})}});
  CHECK(gpu->recordings == 1);
  session.run({{"x", Tensor(f32, {1 << 23})}});
  CHECK(gpu->recordings > 3);
}

TEST_CASE("a long plan is several submissions, between which a run can be cancelled") {
  const Model model = written([](const Value& x) {
    return repeat(0, 5000, {x}, [](const Values& now) { return Values{now[0] + 1.0}; })[0];
  });
  const Tensor x = seeded({4}, 1);
  on_each_device("", [&](const Device& device) {
    const Session session(device, model);
    int asked = 0;
    const RunOptions at_the_second{.cancelled = [&] { return ++asked == 2; }};
    CHECK(error_of([&] { session.run({{"x", x}}, at_the_second); }) == ErrorKind::cancelled);
    CHECK(asked == 2);
    check_equal(session.run({{"x", x}}).at("y"), plus(x, 5000));
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace tilewright::test

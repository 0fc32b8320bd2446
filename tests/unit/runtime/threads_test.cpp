// Many threads at once. The tsan preset runs these under ThreadSanitizer.
#include <future>
#include <latch>

#include "kernels/trial.h"

namespace tilewright::test {
namespace {

constexpr int kThreads = 8;

struct Layers {
  Tensor weights = seeded({8, 8}, 1);
  Model model = [&] {
    Graph g;
    const auto w = g.constant(weights);
    return g.model(
        {{"y", g.matmul(g.relu(g.matmul(g.input("x", DType::f32, {"rows", 8}), w)), w)}});
  }();

  /// Runs with sizes that need several programs, with the tensors on the host and on the device.
  void exercise(const Device& device, const Session& session, int thread) const {
    for (int run = 0; run < 12; ++run) {
      const Tensor x = seeded({1 + (thread + run * 5) % 19, 8}, thread * 100 + run);
      const Tensor y =
          run % 3 == 0
              ? session.run({{"x", device.upload(x)}}, {.device_outputs = {"y"}}).at("y").to_host()
              : session.run({{"x", x}}).at("y");
      const Tensor hidden =
          naive_map(naive_matmul(x, weights), [](float v) { return std::max(v, 0.0F); });
      check_equal(y, naive_matmul(hidden, weights));
      CHECK(session.statistics().programs > 0);
    }
  }
};

void in_threads(const std::function<void(int thread)>& body) {
  std::latch start(kThreads);
  std::vector<std::future<void>> threads(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads[i] = std::async(std::launch::async, [&, i] {
      start.arrive_and_wait();
      body(i);
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

TEST_SUITE_BEGIN("threads");

TEST_CASE("eight threads share a session") {
  const Layers layers;
  on_each_device("", [&](const Device& device) {
    const Session session(device, layers.model);
    in_threads([&](int thread) { layers.exercise(device, session, thread); });
  });
}

TEST_CASE("eight threads share a session whose copies are large enough to overlap") {
  constexpr int64_t kSize = 200'000;
  Graph g;
  const Model model = g.model({{"y", g.relu(g.input("x", DType::f32, {kSize}))}});
  on_each_device("", [&](const Device& device) {
    const Session session(device, model);
    in_threads([&](int thread) {
      for (int run = 0; run < 3; ++run) {
        const Tensor x = seeded({kSize}, thread * 100 + run);
        check_equal(session.run({{"x", x}}).at("y"),
                    naive_map(x, [](float v) { return std::max(v, 0.0F); }));
      }
    });
  });
}

TEST_CASE("eight threads each have a session of one model, on one device") {
  const Layers layers;
  on_each_device("", [&](const Device& device) {
    in_threads([&](int thread) { layers.exercise(device, Session(device, layers.model), thread); });
  });
}

TEST_CASE("eight threads each open a device") {
  const Layers layers;
  in_threads([&](int thread) {
    const Device device({.backend = Backend::vulkan});
    layers.exercise(device, Session(device, layers.model), thread);
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace tilewright::test

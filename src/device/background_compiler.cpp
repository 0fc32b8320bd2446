#include "device/background_compiler.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>

namespace tilewright {
namespace {

Gpu::Pipelines compile_all(const std::vector<Shader>& shaders,
                           const BackgroundCompiler::Compile& compile) {
  // The longest go first, so that the cores finish together.
  std::vector<std::size_t> order(shaders.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::size_t i) { return shaders[i].source.size(); });

  Gpu::Pipelines pipelines(shaders.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t turn = next++; turn < order.size(); turn = next++) {
      pipelines[order[turn]] = compile(shaders[order[turn]]);
    }
  };
  const std::size_t threads =
      std::min<std::size_t>(std::thread::hardware_concurrency(), shaders.size());
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < threads; ++i) others.push_back(std::async(std::launch::async, work));
  work();
  for (std::future<void>& other : others) other.get();
  return pipelines;
}

}  // namespace

void BackgroundCompiler::start(std::vector<Shader> shaders, Gpu::Compiled done) {
  batches_.push_back(
      {.pipelines = std::async(std::launch::async, compile_all, std::move(shaders), compile_),
       .done = std::move(done)});
}

void BackgroundCompiler::collect(std::chrono::microseconds patience) {
  if (busy()) batches_.front().pipelines.wait_for(patience);
  batches_.remove_if([&](Batch& batch) {
    const bool ready =
        batch.pipelines.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    if (ready) due_.add(std::move(batch.done), [&] { return batch.pipelines.get(); });
    return ready;
  });
}

}  // namespace tilewright

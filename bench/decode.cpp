// Greedy decoding with a KV cache that stays on the device. The model takes token numbers and then
// the cache, [1,heads,past,width] each, and returns the last token's logits and then the new cache.
#include <fmt/ranges.h>

#include <algorithm>

#include "driver.h"

namespace tilewright::bench {
namespace {

struct Decoding {
  std::vector<std::int64_t> tokens;
  std::vector<double> milliseconds;     ///< For each token.
  std::vector<std::int64_t> pipelines;  ///< Compiled so far, after each token.
};

Tensor empty_cache(const TensorInfo& input) {
  std::vector<std::int64_t> shape;
  for (const Extent& extent : input.shape.value()) {
    const auto* size = std::get_if<std::int64_t>(&extent);
    shape.push_back(size != nullptr ? *size : 0);
  }
  return {input.dtype, shape};
}

Decoding decode(const Session& session, std::vector<std::int64_t> ids, std::int64_t count) {
  const std::vector<TensorInfo>& inputs = session.model().inputs();
  const std::vector<TensorInfo>& outputs = session.model().outputs();
  Tensors feed;
  RunOptions options;
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    feed.emplace(inputs[i].name, empty_cache(inputs[i]));
    options.device_outputs.insert(outputs.at(i).name);
  }

  Decoding decoding;
  while (std::ssize(decoding.tokens) < count) {
    const Clock::time_point start = Clock::now();
    feed.insert_or_assign(inputs.at(0).name, Tensor({1, std::ssize(ids)}, ids));
    const Tensors results = session.run(feed, options);
    for (std::size_t i = 1; i < inputs.size(); ++i) {
      feed.at(inputs[i].name) = results.at(outputs[i].name);
    }
    const std::span<float> logits = results.at(outputs.at(0).name).values<float>();
    ids = {std::ranges::max_element(logits) - logits.begin()};

    decoding.tokens.push_back(ids[0]);
    decoding.milliseconds.push_back(milliseconds_since(start));
    decoding.pipelines.push_back(session.statistics().pipelines);
  }
  return decoding;
}

/// The first pass shows when shaders are compiled, and the second is timed.
void measure(const Device& device, const Session& session,
             const std::vector<std::int64_t>& numbers) {
  const std::vector<std::int64_t> prompt(numbers.begin() + 1, numbers.end());
  const Decoding first = decode(session, prompt, numbers[0]);
  const Decoding second = decode(session, prompt, numbers[0]);
  const SessionStatistics last = session.statistics();
  fmt::println(R"({{"tokens": {}, "pipelines": {}, "first_pass_ms": {}, "token_ms": {}, )"
               R"("device_ms": {}, "planning_ms": {}, "dispatches": {}, )"
               R"("peak_memory_bytes": {}}})",
               second.tokens, first.pipelines, first.milliseconds, second.milliseconds,
               last.device_milliseconds, last.planning_milliseconds, last.dispatches,
               device.peak_memory());
}

}  // namespace
}  // namespace tilewright::bench

int main(int argc, char** argv) {
  return tilewright::bench::drive(argc, argv, 2, "COUNT TOKEN...", tilewright::bench::measure);
}

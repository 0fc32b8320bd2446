// What Python cannot reach of generators and their caches.
#include "tilewright/generate.h"

#include "api/blocking.h"
#include "graph/ops.h"
#include "graph/tracer.h"
#include "kernels/trial.h"
#include "runtime/forwarding_gpu.h"
#include "runtime/tensor.h"

namespace tilewright::test {
namespace {

using doctest::Contains;
using Tokens = std::vector<int64_t>;

constexpr int kVocabulary = 1000;

/// Its next token is the sum of all that came before, modulo the vocabulary. Its cache has
/// `2 * width` copies of them.
struct Summer final : Model::State {
  explicit Summer(int64_t width, bool has_mask = false) {
    inputs = {{"input_ids", i64, {{1, "n"}}}, {"past", i32, {{2, "past", width}}}};
    if (has_mask) inputs.push_back({"attention_mask", i32, {{1, "total"}}});
    outputs = {{"logits", f32}, {"present", i32}};
  }

  std::unique_ptr<Tracer> trace(Values arguments, const Limits& /*limits*/) const override {
    const Value ids = unsqueeze(cast(i32, arguments[0]), {2});
    const Value present =
        concat({arguments[1], broadcast_to(ids, {2, ids.dim(1), arguments[1].dim(2)})}, 1);
    const Value seen = arguments.size() > 2 ? present * unsqueeze(arguments[2], {2}) : present;
    const Value sums = reduce(Reduction::sum, seen, {1});
    const Value logits = generate({kVocabulary}, [&](Reader& read, const Position& at) {
      return cast(f32, read(sums, {1, 0, 3}) % kVocabulary == cast(i32, at[0]));
    });
    return std::make_unique<Traced>(Stop{.live = {logits, present}});
  }
};

Model summer(int64_t width = 4) { return Model(std::make_shared<Summer>(width)); }

class CountingGpu final : public ForwardingGpu {
 public:
  using ForwardingGpu::ForwardingGpu;

  std::shared_ptr<Buffer> allocate(int64_t bytes) override {
    ++allocations;
    return ForwardingGpu::allocate(bytes);
  }

  std::shared_ptr<Recording> record(std::vector<Dispatch> dispatches, Timing timing) override {
    ++recordings;
    return ForwardingGpu::record(std::move(dispatches), timing);
  }

  int allocations = 0;
  int recordings = 0;
};

TEST_SUITE_BEGIN("generate");

TEST_CASE("generation ends at its limit, at a stop token, or when the caller says") {
  on_each_device("", [](const Device& device) {
    Generator generator(device, summer());
    CHECK(generator.generate(Tokens{1, 0, 2}, {.max_tokens = 2}) == Tokens{3, 6});
    CHECK(generator.generate({}, {.stop_tokens = {24}}) == Tokens{12, 24});
    CHECK(generator.generate(Tokens{2}, {}, [](int64_t token) { return token < 100; }) ==
          Tokens{50, 100});
    CHECK(generator.tokens() == Tokens{1, 0, 2, 3, 6, 12, 24, 2, 50, 100});
  });
}

TEST_CASE("a prompt that is cancelled between its chunks adds nothing") {
  on_each_device("", [](const Device& device) {
    Generator generator(device, summer());
    CHECK(generator.next(Tokens{1, 1, 1}) == 3);
    int submissions = 0;
    const GenerateOptions impatient{.prompt_chunk = 2,
                                    .cancelled = [&] { return ++submissions > 2; }};
    CHECK_THROWS_WITH(generator.next(Tokens(8, 5), impatient), Contains("cancelled"));
    CHECK(generator.next(Tokens{4}) == 10);
  });
}

TEST_CASE("a generator calls back, and takes one call at a time") {
  on_each_device("", [](const Device& device) {
    Generator generator(device, summer());
    std::optional<int64_t> result;
    generator.next(Tokens{2, 3, 4}, {}, [&](const std::exception_ptr& error, int64_t token) {
      result = error ? -1 : token;
    });
    CHECK_THROWS_WITH(generator.next(Tokens{1}), Contains("busy"));
    CHECK_THROWS_WITH(generator.reset(), Contains("busy"));
    while (!result) device.poll(std::chrono::milliseconds(1));
    CHECK(result == 9);
  });
}

TEST_CASE("a short mask does not outgrow its recording") {
  on_each_device("", [](const Device& real) {
    if (real.info().backend != Backend::vulkan) return;
    const auto [device, gpu] = meddled<CountingGpu>(real);
    Generator generator(device, Model(std::make_shared<Summer>(4, true)));
    generator.generate(Tokens(3, 1), {.max_tokens = 3});
    const int recordings = gpu->recordings;
    CHECK(generator.generate(Tokens{}, {.max_tokens = 20}).back() == (3 << 22) % kVocabulary);
    CHECK(gpu->recordings == recordings);
  });
}

TEST_CASE("steady tokens allocate nothing and, on Vulkan, share their recordings") {
  on_each_device("", [](const Device& real) {
    if (draws(real)) return;
    const auto [device, gpu] = meddled<CountingGpu>(real);
    Generator generator(device, summer());
    generator.generate(Tokens(301, 1), {.max_tokens = 2});
    const int allocations = gpu->allocations;
    const int recordings = gpu->recordings;
    for (int64_t sum = 4 * 301, count = 0; count < 100; ++count) {
      REQUIRE(generator.next(Tokens{}) == sum % kVocabulary);
      sum += sum % kVocabulary;
    }
    CHECK(gpu->allocations == allocations);
    // There is room for an eighth more in each, and the cache grows by a third.
    if (real.info().backend == Backend::vulkan) CHECK(gpu->recordings - recordings <= 3);
  });
}

TEST_CASE("the buffers that a cache has outgrown are freed") {
  on_each_device("", [](const Device& real) {
    if (draws(real)) return;
    constexpr int64_t kWidth = 128;
    constexpr int64_t kTokens = 2048;
    constexpr int64_t kCacheBytes = 2 * kTokens * kWidth * sizeof(int32_t);
    const Device device = meddled<ForwardingGpu>(real).first;
    Generator generator(device, summer(kWidth));
    CHECK(generator.next(Tokens(kTokens - 1, 1), {.prompt_chunk = 256}) == 47);
    CHECK(device.peak_memory() < 2 * kCacheBytes + kCacheBytes / 8);
    CHECK(generator.next(Tokens{}) == 94);
    CHECK(device.state()->bytes() < kCacheBytes + kCacheBytes / 4);  // Pools add an eighth.
  });
}

TEST_CASE("the raw buffer of a cache is dense") {
  on_each_device("", [](const Device& device) {
    const Session session(device, summer());
    Tensor cache(i32, {2, 0, 4});
    for (const int64_t first : {1, 3}) {
      const Tensors inputs{{"input_ids", Tensor({1, 2}, Tokens{first, first + 1})},
                           {"past", cache}};
      cache = session.run(inputs, {.device_outputs = {"present"}}).at("present");
    }
    CHECK((cache.state().spare == nullptr) == draws(device));
    const Tensor dense = without_spare_rows(cache);
    CHECK(dense.state().spare == nullptr);
    CHECK(dense.state().region.buffer == without_spare_rows(cache).state().region.buffer);
    const Tensor host = dense.to_host();
    for (int i = 0; i < 32; ++i) CHECK(host.values<int32_t>()[i] == i / 4 % 4 + 1);
  });
}

}  // namespace
}  // namespace tilewright::test

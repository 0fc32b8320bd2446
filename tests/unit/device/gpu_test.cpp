// The promises of device/gpu.h, on every back end that this machine has.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>

#include "device/harness.h"
#include "tilewright/error.h"

namespace tilewright::test {
namespace {

std::shared_ptr<Pipeline> affine_pipeline(Gpu& gpu) {
  return compile(gpu, affine_shader(gpu.capabilities().language));
}

template <class Action>
std::optional<ErrorKind> error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.kind();
  }
  return {};
}

TEST_SUITE_BEGIN("device");

TEST_CASE("transfers of any length keep their bytes and spare the rest") {
  on_each_backend([](Gpu& gpu) {
    const Words before = counting(800'000);
    const Words after = affine(before, 77, 5);
    for (const std::size_t length : {1, 3, 4, 17, 4096, 70'001, 3'199'999}) {
      CAPTURE(length);
      const Region region = region_for(gpu, before);
      std::vector<std::byte> back(length + 1, std::byte{42});
      run(gpu, {.uploads = {{region, std::as_bytes(std::span(after)).first(length)}},
                .downloads = {{region, std::span(back).first(length)}}});
      CHECK(std::memcmp(back.data(), after.data(), length) == 0);
      CHECK(back.back() == std::byte{42});

      // An upload may pad itself to a multiple of 16 bytes.
      const std::size_t untouched = (length + 15) / 16 * 4;
      const Words whole = download(gpu, region);
      CHECK(std::equal(whole.begin() + untouched, whole.end(), before.begin() + untouched));
    }
  });
}

TEST_CASE("transfers use parts of buffers, and of host buffers") {
  on_each_backend([](Gpu& gpu) {
    const Words words = counting(20'000);
    const Region whole = region_for(gpu, Words(40'000));
    const Region part{.buffer = whole.buffer, .offset = 4096 + 48, .bytes = 80'000};
    const std::shared_ptr<HostBuffer> host = gpu.allocate_host(200'000);
    const auto from = host->bytes.subspan(12, 80'000);
    const auto to = host->bytes.subspan(100'004, 80'000);
    std::memcpy(from.data(), words.data(), from.size());
    run(gpu, {.uploads = {{part, from}}, .downloads = {{part, to}}});
    CHECK(std::ranges::equal(from, to));

    Words expected(40'000);
    std::ranges::copy(words, expected.begin() + (part.offset / 4));
    CHECK(download(gpu, whole) == expected);
  });
}

TEST_CASE("a long recording runs in order, and keeps alive what it uses") {
  on_each_backend([](Gpu& gpu) {
    Words expected = counting(1000);
    const Region result = region_for(gpu, expected);
    std::shared_ptr<Recording> recording;
    {
      const auto pipeline = affine_pipeline(gpu);
      const Region spare = region_for(gpu, expected);
      std::vector<Dispatch> dispatches;
      for (int i = 0; i < 150; ++i) {
        dispatches.push_back(affine(pipeline, result, spare, 3, i));
        dispatches.push_back(affine(pipeline, spare, result, 5, -i));
      }
      recording = gpu.record(dispatches, Timing::none);
    }
    for (int replay = 0; replay < 2; ++replay) {
      CHECK(run(gpu, {.recording = recording}).empty());
      for (int i = 0; i < 150; ++i) expected = affine(affine(expected, 3, i), 5, -i);
    }
    CHECK(download(gpu, result) == expected);
  });
}

TEST_CASE("jobs that share a recording complete in order, each with its own answer") {
  on_each_backend([](Gpu& gpu) {
    constexpr int kJobs = 24;
    const Region x = region_for(gpu, Words(40'000));
    const Region y = region_for(gpu, Words(40'000));
    const auto recording = gpu.record({affine(affine_pipeline(gpu), x, y, 7, 1)}, Timing::whole);
    std::vector<Words> inputs(kJobs);
    std::vector<Words> outputs(kJobs, Words(40'000));
    int completed = 0;
    for (int i = 0; i < kJobs; ++i) {
      inputs[i] = affine(counting(40'000), i, i);
      gpu.submit({.uploads = {{x, std::as_bytes(std::span(inputs[i]))}},
                  .recording = recording,
                  .downloads = {{y, std::as_writable_bytes(std::span(outputs[i]))}}},
                 [&, i](const std::exception_ptr& error, const std::vector<double>&) {
                   CHECK_FALSE(error);
                   CHECK(completed++ == i);
                   CHECK(outputs[i] == affine(inputs[i], 7, 1));
                 });
    }
    while (completed < kJobs) gpu.poll(std::chrono::seconds(1));
  });
}

TEST_CASE("independent jobs with large copies each get their own answer and time") {
  on_each_backend([](Gpu& gpu) {
    constexpr int kJobs = 4;
    constexpr std::size_t kWords = 200'000;
    const auto pipeline = affine_pipeline(gpu);
    const auto timers =
        static_cast<std::size_t>(std::ranges::count(gpu.info().features, "timestamps"));
    std::vector<Words> inputs(kJobs);
    std::vector<Words> outputs(kJobs, Words(kWords));
    std::vector<Job> jobs;
    for (int i = 0; i < kJobs; ++i) {
      inputs[i] = affine(counting(kWords), i, i);
      const Region x = region_for(gpu, outputs[i]);
      const Region y = region_for(gpu, outputs[i]);
      jobs.push_back({.uploads = {{x, std::as_bytes(std::span(inputs[i]))}},
                      .recording = gpu.record({affine(pipeline, x, y, 7, 1)}, Timing::whole),
                      .downloads = {{y, std::as_writable_bytes(std::span(outputs[i]))}},
                      .independent = true});
    }
    int completed = 0;
    for (int i = 0; i < kJobs; ++i) {
      gpu.submit(jobs[i],
                 [&, i](const std::exception_ptr& error, const std::vector<double>& times) {
                   CHECK_FALSE(error);
                   CHECK(times.size() == timers);
                   CHECK(outputs[i] == affine(inputs[i], 7, 1));
                   ++completed;
                 });
    }
    while (completed < kJobs) gpu.poll(std::chrono::seconds(1));
  });
}

TEST_CASE("a callback can start more work") {
  on_each_backend([](Gpu& gpu) {
    int remaining = 5;
    const Gpu::Completed again = [&](const std::exception_ptr& error, const std::vector<double>&) {
      CHECK_FALSE(error);
      if (--remaining > 0) gpu.submit({}, again);
    };
    gpu.submit({}, again);
    while (remaining > 0) gpu.poll(std::chrono::seconds(1));
  });
}

TEST_CASE("a recording is timed as a whole or by dispatch") {
  on_each_backend([](Gpu& gpu) {
    const Words words = counting(4096);
    const Region x = region_for(gpu, words);
    const Region y = region_for(gpu, words);
    const auto pipeline = affine_pipeline(gpu);
    const std::vector dispatches = {affine(pipeline, x, y, 3, 0), affine(pipeline, y, x, 1, 2),
                                    affine(pipeline, x, y, 1, 4)};
    const auto whole = run(gpu, {.recording = gpu.record(dispatches, Timing::whole)});
    const auto each = run(gpu, {.recording = gpu.record(dispatches, Timing::each)});
    CHECK(download(gpu, y) == affine(words, 9, 12));
    const bool has_timer = std::ranges::count(gpu.info().features, "timestamps") > 0;
    CHECK(whole.size() == (has_timer ? 1 : 0));
    CHECK(each.size() == (has_timer ? 3 : 0));
    CHECK(std::ranges::all_of(each, [](double time) { return time >= 0; }));
  });
}

TEST_CASE("failures have a kind, and the device carries on") {
  on_each_backend([](Gpu& gpu) {
    Shader broken = affine_shader(gpu.capabilities().language);
    broken.source += "nonsense";
    CHECK(error_of([&] { compile(gpu, broken); }) == ErrorKind::internal);
    CHECK(error_of([&] { gpu.allocate(int64_t{1} << 50); }) == ErrorKind::out_of_memory);

    const Region x = region_for(gpu, counting(4));
    const Region y = region_for(gpu, counting(4));
    run(gpu, {.recording = gpu.record({affine(affine_pipeline(gpu), x, y, 2, 1)}, Timing::none)});
    CHECK(download(gpu, y) == affine(counting(4), 2, 1));
  });
}

TEST_CASE("a device that does not exist is refused with those that do") {
  CHECK_THROWS_WITH(open_gpu({.backend = Backend::vulkan, .index = 99}),
                    doctest::Contains("there is no vulkan device 99: 0 is "));
}

TEST_SUITE_END();

}  // namespace
}  // namespace tilewright::test

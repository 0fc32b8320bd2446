#include "device/harness.h"

#include <doctest/doctest.h>

#include <numeric>

namespace tilewright::test {
namespace {

constexpr int kInvocations = 64;

constexpr const char* kAffineGlsl = R"(#version 450
layout(local_size_x = 64) in;
layout(push_constant) uniform Uniforms { int count, scale, offset; };
layout(binding = 0) readonly buffer X { uvec4 x[]; };
layout(binding = 1) writeonly buffer Y { uvec4 y[]; };
void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i < count) y[i] = x[i] * uint(scale) + uint(offset);
})";

template <class Result, class Start>
Result wait_for(Gpu& gpu, const Start& start) {
  std::optional<Result> result;
  std::exception_ptr failure;
  start([&](std::exception_ptr error, Result value) {
    failure = std::move(error);
    result = std::move(value);
  });
  REQUIRE_FALSE(result.has_value());  // Only `poll` calls back.
  while (!result) gpu.poll(std::chrono::seconds(1));
  if (failure) std::rethrow_exception(failure);
  return std::move(*result);
}

}  // namespace

std::vector<std::unique_ptr<Gpu>> open_each_backend() {
  static const DeviceList list = list_devices();
  std::vector<std::unique_ptr<Gpu>> gpus;
  for (const DeviceInfo& device : list.devices) {
    if (device.index != 0) continue;
    gpus.push_back(open_gpu({.backend = device.backend, .cache_directory = ""}, {}));
  }
  REQUIRE_FALSE(gpus.empty());
  return gpus;
}

std::shared_ptr<Pipeline> compile(Gpu& gpu, Shader shader) {
  return wait_for<Gpu::Pipelines>(gpu, [&](auto done) { gpu.compile({shader}, done); }).at(0);
}

std::vector<double> run(Gpu& gpu, Job job) {
  return wait_for<std::vector<double>>(gpu, [&](auto done) { gpu.submit(std::move(job), done); });
}

Words counting(std::size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 0xfffffff0U);  // As floats, these would be NaNs.
  return words;
}

Region region_for(Gpu& gpu, const Words& words) {
  const auto bytes = std::as_bytes(std::span(words));
  const Region region{.buffer = gpu.allocate(std::ssize(bytes)), .bytes = std::ssize(bytes)};
  run(gpu, {.uploads = {{.device = region, .host = bytes}}});
  return region;
}

Words download(Gpu& gpu, const Region& region) {
  Words words(region.bytes / 4);
  run(gpu, {.downloads = {{.device = region, .host = std::as_writable_bytes(std::span(words))}}});
  return words;
}

Shader affine_shader(Language) {
  return {.name = "affine",
          .source = kAffineGlsl,
          .writes = {false, true},
          .uniforms = 3,
          .invocations = kInvocations};
}

Dispatch affine(const std::shared_ptr<Pipeline>& pipeline, const Region& x, const Region& y,
                int scale, int offset) {
  const int count = static_cast<int>(y.bytes / 16);
  return {.pipeline = pipeline,
          .bindings = {x, y},
          .uniforms = {count, scale, offset},
          .groups_x = (count + kInvocations - 1) / kInvocations};
}

Words affine(Words words, int scale, int offset) {
  for (std::uint32_t& word : words) word = (word * scale) + offset;
  return words;
}

}  // namespace tilewright::test

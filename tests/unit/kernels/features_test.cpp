// Each feature of the kernels gives the right answer, and shows in what the device ran.
#include <cmath>
#include <numeric>
#include <regex>

#include "kernels/matmul/schedule.h"
#include "kernels/trial.h"
#include "target/named.h"

namespace tilewright::test {
namespace {

constexpr const char* kSmallTiles = "registers tile=16x16x8 work=4x4";

void on_each_compute_device(const std::function<void(const Device&)>& body) {
  on_each_device("", [&](const Device& device) {
    if (!draws(device)) body(device);
  });
}

void on_fragment_shaders(std::string_view mask, const std::function<void(const Device&)>& body) {
  on_each_device(mask, [&](const Device& device) {
    if (draws(device)) body(device);
  });
}

Evidence multiply(const Device& device, const Sizes& a_shape, const Sizes& b_shape,
                  const SessionOptions& options) {
  const Tensor a = seeded(a_shape, 1);
  const Tensor b = seeded(b_shape, 2);
  Trial g;
  const auto left = g.given(a);
  return g.check(device, g.matmul(left, g.given(b)), naive_matmul(a, b), options);
}

Evidence convolve(const Device& device, const Sizes& image, const Sizes& filters,
                  const Conv2dOptions& conv, const SessionOptions& options = {}) {
  const Tensor x = seeded(image, 1);
  const Tensor weights = seeded(filters, 2);
  Trial g;
  return g.check(device, g.conv2d(g.given(x), g.constant(weights), {}, conv),
                 naive_conv2d(x, weights, conv), options);
}

/// With a bias and a PReLU, channels last.
Evidence convolve_and_activate(const Device& device, const Sizes& image, const Sizes& filters,
                               const SessionOptions& options = {}) {
  const Conv2dOptions conv{.layout = ImageLayout::nhwc, .pads = {1, 1, 1, 1}};
  const Tensor x = seeded(image, 1);
  const Tensor weights = seeded(filters, 2);
  const Tensor bias = seeded({filters[0]}, 3);
  const Tensor slopes = seeded({filters[0]}, 4);
  Trial g;
  const auto y = g.prelu(g.conv2d(g.given(x), g.constant(weights), g.constant(bias), conv),
                         g.constant(slopes));
  const Tensor sums = naive_map(naive_conv2d(x, weights, conv), bias, std::plus());
  return g.check(
      device, y,
      naive_map(sums, slopes, [](float v, float slope) { return v < 0 ? v * slope : v; }), options);
}

/// The buffers that a compute shader reads 16 bytes at a time, and those that it reads by words.
std::pair<int, int> read_widths(const std::string& source) {
  const auto count = [&](const char* pattern) {
    const std::regex expression(pattern);
    return static_cast<int>(
        std::distance(std::sregex_iterator(source.begin(), source.end(), expression), {}));
  };
  return {count(R"(readonly buffer \w+ \{ uvec4|read> \w+: array<vec4u>)"),
          count(R"(readonly buffer \w+ \{ uint|read> \w+: array<u32>)")};
}

/// The loads of a compute shader that have a condition.
int guarded_loads(const std::string& source) {
  const std::regex guarded(R"(if \([^\n]*= buffer\d+\[)");
  return static_cast<int>(
      std::distance(std::sregex_iterator(source.begin(), source.end(), guarded), {}));
}

TEST_SUITE_BEGIN("features");

TEST_CASE("matmul has tiles in workgroup memory, and checks only the edges that they cross") {
  on_each_compute_device([](const Device& device) {
    const std::string even =
        multiply(device, {32, 16}, {16, 32}, {.schedule = kSmallTiles}).source("contraction");
    CHECK(occurrences(even, "shared ") + occurrences(even, "var<workgroup>") == 1);
    CHECK(read_widths(even) == std::pair(2, 0));
    CHECK(guarded_loads(even) == 0);

    const std::string ragged =
        multiply(device, {19, 13}, {13, 21}, {.schedule = kSmallTiles}).source("contraction");
    CHECK(read_widths(ragged) == std::pair(0, 2));
    CHECK(guarded_loads(ragged) > 0);

    const Evidence ragged_rows = multiply(device, {19, 16}, {16, 32}, {.schedule = kSmallTiles});
    CHECK(guarded_loads(ragged_rows.source("contraction")) == 0);
  });
}

TEST_CASE("matmul reads a transposed A or B in place, by vectors") {
  on_each_compute_device([](const Device& device) {
    const Tensor a = seeded({16, 32}, 1);
    const Tensor b = seeded({20, 16}, 2);
    Trial g;
    const auto y = g.matmul(g.transpose(g.given(a)), g.transpose(g.given(b)));
    const Tensor expected = naive_matmul(naive_transpose(a, {1, 0}), naive_transpose(b, {1, 0}));
    const Evidence ran = g.check(device, y, expected, {.schedule = kSmallTiles});
    CHECK(ran.kernels.size() == 1);
    CHECK(read_widths(ran.source("contraction")) == std::pair(2, 0));
  });
}

TEST_CASE("tiles that are transposed as they load are still read by vectors") {
  on_each_compute_device([](const Device& device) {
    const char* schedule = "registers tile=16x16x16 work=4x4";
    REQUIRE(layout_of_a(MatmulSchedule::from(parse_schedule(schedule)), {}).transposed);
    const Evidence ran = multiply(device, {19, 40}, {40, 20}, {.schedule = schedule});
    CHECK(read_widths(ran.source("contraction")) == std::pair(2, 0));
  });
}

TEST_CASE("a schedule sets the work per invocation, its mapping and the split of k") {
  on_each_compute_device([](const Device& device) {
    const auto with = [&](const char* schedule) {
      return multiply(device, {17, 40}, {40, 20}, {.schedule = schedule});
    };
    const std::string interleaved = with("registers tile=16x16x4 work=2x8").source("contraction");
    CHECK(occurrences(interleaved, "float sum_") + occurrences(interleaved, "var sum_") == 16);
    CHECK(with("registers tile=16x16x4 work=2x8 interleaved=0").source("contraction") !=
          interleaved);
    CHECK(with("registers tile=16x16x4 work=1x4 split=3").count("sum_parts") == 1);
    CHECK_THROWS_WITH(with("registers tile=16x16x4 work=3x4"),
                      doctest::Contains("its work must divide its tile"));
  });
}

TEST_CASE("k is not split for a product that has grown large") {
  on_each_compute_device([](const Device& device) {
    Graph g;
    const auto a = g.input("a", DType::f32, {"m", 8});
    const Session session(device, g.model({{"y", g.matmul(a, g.input("b", DType::f32, {8, "n"}))}}),
                          {.schedule = "registers tile=16x16x4 work=4x4 split=2"});
    CHECK(session.profile({{"a", seeded({20, 8}, 1)}, {"b", seeded({8, 20}, 2)}}).size() == 2);
    CHECK(session.profile({{"a", seeded({1500, 8}, 1)}, {"b", seeded({8, 1500}, 2)}}).size() == 1);
  });
}

TEST_CASE("matmul broadcasts batch axes of any rank without a copy") {
  on_each_device("", [](const Device& device) {
    CHECK(multiply(device, {2, 1, 3, 5, 8}, {4, 1, 8, 4}, {}).kernels.size() == 1);
  });
}

TEST_CASE("matmul fuses biases along rows and columns, and activations with parameters") {
  on_each_device("", [](const Device& device) {
    const Tensor a = seeded({9, 8}, 1);
    const Tensor b = seeded({8, 12}, 2);
    const Tensor by_row = seeded({9, 1}, 3);
    const Tensor by_column = seeded({12}, 4);
    Trial g;
    const auto sums = g.add(g.add(g.matmul(g.given(a), g.constant(b)), g.constant(by_row)),
                            g.constant(by_column));
    const Tensor biased =
        naive_map(naive_map(naive_matmul(a, b), by_row, std::plus()), by_column, std::plus());
    const Tensor expected =
        naive_map(biased, [](float v) { return std::clamp(v < 0 ? v / 4 : v, -1.5F, 6.0F); });
    CHECK(g.check(device, g.clip(g.leaky_relu(sums, 0.25), -1.5, 6), expected).kernels.size() == 1);
  });
}

TEST_CASE("under f16, weights are halves and sums are not") {
  on_each_device("", [](const Device& device) {
    // f16 has neither 2049 nor, above that, any odd number.
    const Tensor a({1, 4}, std::vector<float>{1, 1, 0, 0});
    std::vector<float> b(16, 1);
    std::fill_n(b.begin(), 4, 2049);
    Trial g;
    const auto y = g.matmul(g.given(a), g.constant(Tensor({4, 4}, b)));
    g.check(device, y, Tensor({1, 4}, std::vector<float>(4, 2050)));
    g.check(device, y, Tensor({1, 4}, std::vector<float>(4, 2049)), {.precision = Precision::f16});
  });
}

TEST_CASE("under f16, a product's results saturate, but an infinity stays one") {
  on_each_device("", [](const Device& device) {
    const Tensor bias({4}, std::vector<float>{3e38F, -7e4F, -INFINITY, 5});
    Trial g;
    const auto zeros = g.given(Tensor(f32, {4, 4}));
    const auto stored = g.add(g.matmul(zeros, zeros), g.constant(bias));
    const Tensor row({4}, std::vector<float>{65504, -65504, -INFINITY, 5});
    const Tensor expected = naive_map(Tensor(f32, {4, 4}), row, std::plus());
    g.check(device, g.transpose(stored), naive_transpose(expected, {1, 0}),
            {.precision = Precision::f16});
  });
}

TEST_CASE("a run blocks, returns a future, or calls back") {
  on_each_device("", [](const Device& device) {
    const Tensor a = seeded({5, 8}, 1);
    const Tensor b = seeded({8, 4}, 2);
    Trial g;
    const Session session(device, g.model({{"y", g.matmul(g.given(a), g.constant(b))}}));
    check_equal(session.run(g.inputs()).at("y"), naive_matmul(a, b));
    check_equal(session.run_async(g.inputs()).get().at("y"), naive_matmul(a, b));

    std::optional<Tensors> outputs;
    session.run(g.inputs(), {},
                [&](const std::exception_ptr&, Tensors all) { outputs = std::move(all); });
    CHECK_FALSE(outputs);
    while (!outputs) device.poll(std::chrono::seconds(1));
    check_equal(outputs->at("y"), naive_matmul(a, b));
  });
}

TEST_CASE("convolution takes either layout, strides, dilations, uneven pads, groups and batches") {
  on_each_device("", [](const Device& device) {
    Conv2dOptions conv{.strides = {2, 1}, .dilations = {1, 2}, .pads = {2, 0, 1, 3}, .groups = 2};
    CHECK(convolve(device, {3, 8, 7, 6}, {12, 4, 3, 2}, conv).count("im2col") ==
          (draws(device) ? 1 : 0));
    conv.layout = ImageLayout::nhwc;
    convolve(device, {3, 7, 6, 8}, {12, 4, 3, 2}, conv);
  });
}

TEST_CASE("convolution is one dispatch with its bias and PReLU") {
  on_each_compute_device([](const Device& device) {
    CHECK(convolve_and_activate(device, {2, 5, 6, 4}, {8, 4, 3, 3}, {.schedule = kSmallTiles})
              .kernels.size() == 1);
  });
}

TEST_CASE("convolution reads multiples of three channels by vectors") {
  on_each_compute_device([](const Device& device) {
    for (const int channels : {3, 6}) {
      const Evidence ran =
          convolve(device, {1, channels, 6, 6}, {8, channels, 3, 3}, {}, {.schedule = kSmallTiles});
      CHECK(read_widths(ran.source("contraction")) == std::pair(2, 0));
    }
  });
}

TEST_CASE("a 1×1 convolution is a plain matmul, and needs no checks where tiles fit") {
  on_each_compute_device([](const Device& device) {
    const SessionOptions options{.schedule = kSmallTiles};
    const Evidence ran =
        convolve(device, {2, 4, 4, 16}, {32, 16, 1, 1}, {.layout = ImageLayout::nhwc}, options);
    CHECK(ran.kernels == multiply(device, {32, 16}, {16, 32}, options).kernels);
    CHECK(guarded_loads(ran.source("contraction")) == 0);
  });
}

TEST_CASE("a convolution with few filters has narrow tiles") {
  const MatmulProblem narrow{.m = 1 << 16, .n = 4, .k = 36, .gathers = true};
  const MatmulSchedule chosen = candidates(narrow, named_target("vulkan")).front();
  CHECK(chosen.tile_n <= 16);
  CHECK(chosen.tile_m >= 64);
  on_each_compute_device([&](const Device& device) {
    convolve(device, {1, 15, 15, 4}, {4, 4, 3, 3}, {.layout = ImageLayout::nhwc},
             {.schedule = to_string(chosen.text())});
  });
}

TEST_CASE("on fragment shaders, convolution is im2col and a fused dot product of whole texels") {
  on_fragment_shaders("", [](const Device& device) {
    const Evidence ran = convolve_and_activate(device, {2, 5, 6, 4}, {8, 4, 3, 3});
    CHECK(ran.kernels.size() == 2);
    CHECK(occurrences(ran.source("im2col"), "texelFetch") == 1);
    // Sixteen products take five fetches. The bias and the slopes take one each.
    CHECK(occurrences(ran.source("dot"), "texelFetch") == 7);
    CHECK(convolve_and_activate(device, {2, 5, 6, 4}, {8, 4, 3, 3}, {.baseline = true})
              .count("unpacked dot") == 1);
  });
}

TEST_CASE("a block of results shares its fetches, and ragged operands are copied to whole texels") {
  on_fragment_shaders("", [](const Device& device) {
    const Evidence aligned =
        multiply(device, {37, 24}, {24, 40}, {.schedule = "blocks work=4x4 direct=1"});
    CHECK(aligned.count("panels") == 0);
    CHECK(occurrences(aligned.source("blocks"), "texelFetch") == 8);
    for (const Precision precision : {Precision::f32, Precision::f16}) {
      const Evidence ragged =
          multiply(device, {3, 9, 37}, {3, 37, 71},
                   {.precision = precision, .schedule = "blocks work=2x8 split=4 direct=1"});
      CHECK(ragged.count("panels") == 2);
      CHECK(occurrences(ragged.source("blocks"), "texelFetch") == 10);
    }
  });
}

TEST_CASE("blocks convolve in place, and share pixels between the taps of a row") {
  on_fragment_shaders("", [](const Device& device) {
    // A block becomes one row of three pixels, and its three taps see only those and padding.
    const Evidence ran = convolve_and_activate(device, {2, 5, 3, 8}, {64, 8, 3, 3},
                                               {.schedule = "blocks work=4x4 split=2"});
    CHECK(ran.kernels.size() == 2);
    CHECK(occurrences(ran.source("blocks"), "texelFetch") == 3 + 3 * 4);
    convolve(device, {3, 8, 7, 6}, {12, 4, 3, 2},
             {.strides = {2, 1}, .dilations = {1, 2}, .pads = {2, 0, 1, 3}, .groups = 2},
             {.schedule = "blocks work=4x4"});
  });
}

TEST_CASE("blocks are drawn in bands, follow changing sizes, and yield if their sums do not fit") {
  const SessionOptions options{.schedule = "blocks work=2x4 direct=1"};
  on_fragment_shaders("", [&](const Device& device) {
    const Tensor weights = seeded({4, 1000}, 2);
    Graph g;
    const auto y = g.matmul(g.input("x", DType::f32, {"rows", 4}), g.constant(weights));
    const Session session(device, g.model({{"y", y}}), options);
    for (const int rows : {531, 600}) {  // A band has 65,536 blocks.
      const Tensor x = seeded({rows, 4}, rows);
      check_equal(session.run({{"x", x}}).at("y"), naive_matmul(x, weights));
    }
    CHECK(session.statistics().programs == 1);
    CHECK_THROWS(multiply(device, {8, 8}, {8, 8}, {.schedule = "blocks work=8x8"}));
  });
  on_fragment_shaders("binding-bytes=8192", [&](const Device& device) {
    CHECK(multiply(device, {70, 4}, {4, 40}, options).count("blocks") == 0);
  });
}

TEST_CASE("im2col works in bands that fit its cap, and share their shaders") {
  on_fragment_shaders("binding-bytes=8192", [](const Device& device) {
    for (const int filters : {8, 7}) {
      for (const Precision precision : {Precision::f32, Precision::f16}) {
        const Evidence ran = convolve_and_activate(device, {2, 13, 11, 4}, {filters, 4, 3, 3},
                                                   {.precision = precision});
        CHECK(ran.count("im2col") == (precision == Precision::f32 ? 6 : 3));
        // The last band is shorter, which may simplify its shader.
        CHECK(std::ranges::count_if(ran.shaders, [](const ShaderText& shader) {
                return shader.name.ends_with("im2col.frag");
              }) <= 2);
      }
    }
    convolve_and_activate(device, {1, 7, 5, 4}, {8, 4, 3, 3}, {.schedule = "unpacked"});
  });
}

TEST_CASE("bands follow a batch that changes between runs") {
  on_each_device("binding-bytes=8192", [](const Device& device) {
    const Conv2dOptions conv{.layout = ImageLayout::nhwc, .pads = {1, 1, 1, 1}};
    const Tensor weights = seeded({8, 4, 3, 3}, 2);
    Graph g;
    const auto y =
        g.conv2d(g.input("x", DType::f32, {"batch", 5, 5, 4}), g.constant(weights), {}, conv);
    const Session session(device, g.model({{"y", y}}), {.schedule = "im2col"});
    for (const int batch : {7, 4, 5}) {
      const Tensor x = seeded({batch, 5, 5, 4}, batch);
      check_equal(session.run({{"x", x}}).at("y"), naive_conv2d(x, weights, conv));
    }
    CHECK(session.statistics().programs == 1);
  });
}

TEST_CASE("shaders are compiled on first use, and once for a device") {
  on_each_device("", [](const Device& device) {
    Trial g;
    const Model model = g.model(
        {{"y", g.conv2d(g.given(seeded({1, 4, 3, 5}, 1)), g.given(seeded({8, 4, 2, 2}, 2)))}});
    const Session first(device, model);
    CHECK(first.statistics().pipelines == 0);
    first.run(g.inputs());
    const std::int64_t compiled = first.statistics().pipelines;
    CHECK(compiled > 0);
    first.run(g.inputs());
    CHECK(first.statistics().pipelines == compiled);
    const Session second(device, model);
    second.run(g.inputs());
    CHECK(second.statistics().pipelines == 0);
  });
}

TEST_CASE("transpose takes any rank and type, and reverses the axes by default") {
  on_each_device("", [](const Device& device) {
    const auto numbered = [](DType dtype, Sizes shape) {
      Tensor x(dtype, std::move(shape));
      for (int i = 0; std::byte& byte : x.bytes()) byte = static_cast<std::byte>(i++ % 61);
      return x;
    };
    for (const DType dtype : {DType::u8, DType::f16, DType::i32, DType::i64}) {
      const Tensor x = numbered(dtype, {2, 3, 1, 5, 2, 3, 2});
      Trial g;
      g.check(device, g.transpose(g.given(x), {3, 0, 6, 2, 1, 5, 4}),
              naive_transpose(x, {3, 0, 6, 2, 1, 5, 4}));
    }
    const Tensor x = numbered(DType::u32, {37, 2, 45});
    Trial g;
    const auto node = g.given(x);
    CHECK(g.check(device, g.transpose(node), naive_transpose(x, {2, 1, 0})).count("tile=") ==
          (draws(device) ? 0 : 1));
    for (const Sizes& wrong : {Sizes{0, 1}, Sizes{0, 1, 1}, Sizes{0, 1, 3}})
      CHECK_THROWS_AS(g.transpose(node, wrong), Error);
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace tilewright::test

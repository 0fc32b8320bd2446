// What each family chooses, and that its other candidates are right too.
#include "kernels/families.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "core/error.h"
#include "graph/ops.h"
#include "graph/tracer.h"
#include "kernels/played.h"
#include "kernels/trial.h"
#include "reference.h"
#include "runtime/session.h"
#include "target/named.h"
#include "tilewright/graph.h"
#include "tuner/observations.h"

namespace tilewright::test {
namespace {

/// Checks a model with each candidate for its one fused group, and returns how many there are.
std::size_t check_every_candidate(const Device& device, const Model& model, const Tensor& x,
                                  const Tensor& expected) {
  const Session session(device, model);
  Program& program = session.state()->program;
  std::size_t count = 1;
  for (std::size_t index = 0; index < count; ++index) {
    INFO(text("candidate {}", index));
    program.replan([&](const Problem& problem) {
      const std::vector<Schedule> all = candidates(problem, program.target());
      count = all.size();
      return all.at(index);
    });
    check_equal(session.run({{"x", x}}).at("y"), expected);
  }
  return count;
}

TEST_CASE("every elementwise candidate transposes") {
  on_each_device("", [](const Device& device) {
    const Tensor x = seeded({70, 44}, 1);
    Graph g;
    const Model model = g.model({{"y", g.transpose(g.input("x", f32, {70, 44}))}});
    const std::size_t count = check_every_candidate(device, model, x, naive_transpose(x, {1, 0}));
    CHECK(count >= (device.state()->gpu().target().caps.workgroups ? 4 : 1));
  });
}

struct RowSums final : Model::State, Tracer {
  Value x;

  std::unique_ptr<Tracer> trace(Values given, const Limits&) const override {
    auto tracer = std::make_unique<RowSums>();
    tracer->x = given[0];
    return tracer;
  }
  std::unique_ptr<Tracer> clone() const override { return trace({x}, {}); }
  Stop advance(const ReadBack&) override { return {.live = {reduce(Reduction::sum, x, {1})}}; }
};

void check_row_sums(const Device& device) {
  const Tensor x = seeded({5, 150}, 1);
  const auto state = std::make_shared<RowSums>();
  state->inputs.push_back({"x", f32, std::vector<Extent>{5, 150}});
  state->outputs.push_back({"y", f32});
  const Tensor ones = naive_map(Tensor(f32, {150, 1}), [](float) { return 1.0F; });
  const std::size_t count = check_every_candidate(device, Model(state), x, naive_matmul(x, ones));
  CHECK(count >= (device.state()->gpu().target().caps.workgroups ? 8 : 1));
}

TEST_CASE("every reduction candidate sums rows") { on_each_device("", check_row_sums); }

TEST_CASE("every reduction candidate of every GPU sums rows, when it is played") {
  on_each_played_gpu(check_row_sums);
}

/// Checks a small product on the schedule that one of `m`×`n`×`k` gets.
void check_as_if(const Device& device, Precision precision, const Trial& g, const Graph::Node& y,
                 const Tensor& expected, const MatmulProblem& large) {
  const Session session(device, g.model({{"y", y}}), {.precision = precision});
  const auto enlarge = [&](MatmulProblem& p) {
    p.m = large.m;
    p.n = large.n;
    p.k = large.k;
  };
  check_equal(run_as_if<MatmulProblem>(session, g.inputs(), enlarge), expected);
}

TEST_CASE("the default products of every GPU match naive loops, when it is played") {
  on_each_played_gpu([](const Device& device, Precision precision) {
    for (const MatmulProblem large : {MatmulProblem{.m = 4096, .n = 1024, .k = 1024},
                                      MatmulProblem{.m = 128, .n = 384, .k = 1536},
                                      MatmulProblem{.m = 1, .n = 2048, .k = 2048}}) {
      const Tensor x = seeded({std::min<int64_t>(large.m, 100), 264}, 1);
      const Tensor weights = seeded({264, 136}, 2);
      Trial g;
      const Graph::Node y = g.matmul(g.given(x), g.constant(weights));
      check_as_if(device, precision, g, y, naive_matmul(x, weights), large);
    }
  });
}

TEST_CASE("the default convolutions of every GPU match naive loops, when it is played") {
  on_each_played_gpu([](const Device& device, Precision precision) {
    const Conv2dOptions options{.layout = ImageLayout::nhwc, .pads = {1, 1, 1, 1}};
    const Tensor x = seeded({2, 9, 7, 16}, 1);
    const Tensor weights = seeded({72, 16, 3, 3}, 2);
    Trial g;
    const Graph::Node y = g.conv2d(g.given(x), g.constant(weights), {}, options);
    check_as_if(device, precision, g, y, naive_conv2d(x, weights, options),
                {.m = 8 * 28 * 28, .n = 128, .k = 3 * 3 * 128});
  });
}

TEST_CASE("the cost model gives a huge product on an H100 the largest tile") {
  const Problem huge = MatmulProblem{.m = 4096, .n = 4096, .k = 4096};
  CHECK(to_string(text_of(candidates(huge, named_target("nvidia")).front())) ==
        "registers tile=256x128x16 work=8x16");
}

TEST_CASE("an untuned schedule keeps within the register budget of its GPU") {
  for (const char* name : {"amd-gcn", "amd-rdna", "intel", "apple", "adreno", "mali"}) {
    INFO(name);
    const Target target = named_target(name);
    const auto needed = [&](const auto& problem) {
      return registers(candidates(problem, target).front(), problem, target);
    };
    for (const DType operands : {f32, f16}) {
      const ProductTypes types{.operands = operands};
      for (const int64_t rows : {1, 128, 4096}) {
        const MatmulProblem product{.m = rows, .n = 2048, .k = 2048, .types = types};
        CHECK(needed(product) <= target.profile.budget.product);
      }
      for (const int64_t head : {32, 64, 128}) {
        const AttentionProblem attention{96, 512, 512, head, head, types};
        CHECK(needed(attention) <= target.profile.budget.attention);
        CHECK(needed(DecodeProblem{8, 4, 4096, head, head, operands}) <=
              target.profile.budget.attention);
      }
    }
  }
}

TEST_CASE("FXC gets products with short arrays and small blocks") {
  const Target target = named_target("webgpu-fxc");
  for (const bool gathers : {false, true}) {
    const MatmulProblem problem{.m = 4096, .n = 1024, .k = 1024, .gathers = gathers};
    const MatmulSchedule chosen = candidates(problem, target).front();
    CHECK(16 * shared_vectors(chosen, problem, target.caps) <= 9 << 10);
    CHECK(chosen.work_m * chosen.work_n <= 32);
  }
}

TEST_CASE("problems have the keys of version 1 tuning files") {
  constexpr ProductTypes kHalves{.operands = f16, .result = f16};
  CHECK(tuning_key(AttentionProblem{384, 197, 197, 64, 64, kHalves}) ==
        "384×197×197×64→64 f16 nt>2");
  CHECK(tuning_key(DecodeProblem{8, 4, 4096, 64, 64, f16}) == "8×4×4096×64→64 f16 decode");
  CHECK(tuning_key(MatmulProblem{1, 6304, 768, 3072, kHalves, true, true, false, false, true}) ==
        "6304×768×3072 f16 nw>2");
  for (const std::string key :
       {"3×~128×5×7 f32 ttg>4", "6304×768×3072 f16 nw>2", "8×16×32 i8 ntg>1"})
    CHECK(to_string(parse_matmul_problem(key, {}).value()) == key);
}

TEST_CASE("a problem that is read from its key has the tiles that its target gives it") {
  const auto tile_type = [](const std::string& operands, const char* target) {
    const auto problem =
        parse_matmul_problem("64×64×64 " + operands + " nn>4", named_target(target));
    return MatmulSchedule{.tile_k = 16}.tiling(problem.value()).tile_type();
  };
  CHECK(tile_type("i8", "nvidia") == i8);
  CHECK(tile_type("i8", "vulkan") == i32);
  CHECK(tile_type("f16", "nvidia") == f32);
  CHECK(tile_type("f16", "amd-rdna") == f16);
}

}  // namespace
}  // namespace tilewright::test

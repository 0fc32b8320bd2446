#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/math.h"
#include "graph/fusion/attention.h"
#include "graph/ops.h"
#include "graph/tracer.h"
#include "kernels/families.h"
#include "kernels/played.h"
#include "kernels/ranking.h"
#include "reference.h"
#include "runtime/session.h"

namespace tilewright::test {
namespace {

constexpr double kScale = 0.125;

/// Attention as PyTorch's exporter spells it, with a mask that is expanded before it is added.
struct Spelled final : Model::State, Tracer {
  Values arguments;

  std::unique_ptr<Tracer> trace(Values given, const Limits&) const override {
    auto tracer = std::make_unique<Spelled>();
    tracer->arguments = std::move(given);
    return tracer;
  }
  std::unique_ptr<Tracer> clone() const override { return trace(arguments, {}); }

  Stop advance(const ReadBack& /*read_back*/) override {
    const Value scores = matmul(arguments[0] * kScale, swap_axes(arguments[1], 1, 2));
    const Value mask = broadcast_to(
        map(arguments[3], [](const Expr& e) { return select(e > 0.0F, 0.0F, lowest(f32)); }),
        scores.shape());
    const Value weights =
        map(softmax(scores + mask, -1), [](const Expr& e) { return select(is_nan(e), 0.0F, e); });
    return {.live = {matmul(weights, arguments[2])}};
  }
};

Model spelled(const Tensors& inputs, bool symbolic) {
  auto state = std::make_shared<Spelled>();
  for (const char* name : {"q", "k", "v", "mask"}) {
    const Sizes& sizes = inputs.at(name).shape();
    std::vector<Extent> shape(sizes.begin(), sizes.end());
    if (symbolic) shape[name[0] == 'm' ? 2 : 1] = name[0] == 'q' ? "queries" : "keys";
    state->inputs.push_back({name, f32, shape});
  }
  state->outputs.push_back({"y", f32});
  return Model(state);
}

/// The second item of the batch has every key masked.
Tensors inputs_of(int64_t queries, int64_t keys, int64_t depth, int64_t width) {
  const Tensor mask = seeded({3, 1, keys}, 4);
  std::ranges::fill(mask.values<float>().subspan(keys, keys), 0.0F);
  return {{"q", seeded({3, queries, depth}, 1)},
          {"k", seeded({3, keys, depth}, 2)},
          {"v", seeded({3, keys, width}, 3)},
          {"mask", mask}};
}

Tensor naive_attention(const Tensors& inputs) {
  const Tensor weights =
      naive_map(naive_matmul(inputs.at("q"), naive_transpose(inputs.at("k"), {0, 2, 1})),
                inputs.at("mask"), [](float score, float mask) {
                  return mask > 0 ? static_cast<float>(std::exp(score * kScale)) : 0.0F;
                });
  const Tensor ones =
      naive_map(Tensor(f32, {weights.shape().back(), 1}), [](float) { return 1.0F; });
  return naive_map(naive_matmul(weights, inputs.at("v")), naive_matmul(weights, ones),
                   [](float sum, float total) { return total > 0 ? sum / total : 0; });
}

void check_close(const Tensor& actual, const Tensor& expected, float tolerance) {
  const Tensor error =
      naive_map(actual, expected, [](float a, float b) { return std::fabs(a - b); });
  CHECK(std::ranges::all_of(error.values<float>(), [&](float e) { return e <= tolerance; }));
}

void check_attention(const Device& device, const Tensors& inputs, bool symbolic,
                     Precision precision, std::size_t candidate) {
  const Session session(device, spelled(inputs, symbolic), {.precision = precision});
  Program& program = session.state()->program;
  int attentions = 0;
  program.replan([&](const Problem& any) -> Schedule {
    const auto* problem = std::get_if<AttentionProblem>(&any);
    if (problem == nullptr) return candidates(any, program.target()).front();
    ++attentions;
    // Every third is staged, and the others are direct if the device can do that.
    const std::vector<AttentionSchedule> all = candidates(*problem, program.target());
    std::vector<AttentionSchedule> chosen = all;
    std::erase_if(chosen, [&](const auto& s) { return s.unit != all.front().unit; });
    for (AttentionSchedule& schedule : chosen) schedule.direct &= candidate % 3 != 2;
    if (candidate % 3 != 2) std::erase_if(chosen, [](const auto& s) { return !s.direct; });
    drop_invalid(chosen, *problem, program.target().caps);
    if (chosen.empty()) chosen = all;
    return chosen[candidate % chosen.size()];
  });
  check_close(session.run(inputs).at("y"), naive_attention(inputs),
              precision == Precision::f16 ? 2e-3F : 1e-5F);
  // One kernel needs bindings for the four inputs and the result.
  CHECK(attentions == (program.caps().workgroups && program.caps().max_bindings >= 5 ? 1 : 0));
}

TEST_CASE("attention is fused, and matches naive loops") {
  on_each_device("", [](const Device& device) {
    const bool quick = device.info().software;
    for (std::size_t candidate = 0; candidate < (quick ? 3 : 20); ++candidate) {
      for (const Precision precision : {Precision::f32, Precision::f16}) {
        INFO(text("candidate {} in {}", candidate, precision == Precision::f16 ? f16 : f32));
        const bool ragged = candidate % 2 == 1;
        check_attention(device, ragged ? inputs_of(37, 75, 10, 22) : inputs_of(64, 128, 32, 32),
                        ragged, precision, candidate);
      }
    }
  });
}

TEST_CASE("the attentions of GPUs with few registers match naive loops") {
  on_each_device("play=intel", [](const Device& device) {
    const Tensors inputs = inputs_of(37, 75, 64, 60);
    const Target& target = device.state()->gpu().target();
    const AttentionProblem problem{3, 37, 75, 64, 60};
    for (const AttentionSchedule& lean : candidates(problem, target)) {
      if (!lean.direct || registers(lean, problem, target) > target.profile.budget.attention)
        continue;
      INFO(to_string(lean.text()));
      const Session session(device, spelled(inputs, false));
      session.state()->program.replan([&](const Problem& any) -> Schedule {
        return std::holds_alternative<AttentionProblem>(any) ? lean
                                                             : candidates(any, target).front();
      });
      check_close(session.run(inputs).at("y"), naive_attention(inputs), 1e-5F);
    }
  });
}

TEST_CASE("the default attentions of every GPU match naive loops, when it is played") {
  on_each_played_gpu([](const Device& device, Precision precision) {
    for (const int64_t head : {64, 128}) {
      const Tensors inputs = inputs_of(37, 75, head, head);
      const Session session(device, spelled(inputs, false), {.precision = precision});
      const auto enlarge = [](AttentionProblem& p) { p.batch = p.queries = p.keys = 512; };
      check_close(run_as_if<AttentionProblem>(session, inputs, enlarge), naive_attention(inputs),
                  precision == Precision::f16 ? 2e-3F : 1e-5F);
    }
  });
}

TEST_CASE("an attention of few queries matches naive loops, however its keys are shared out") {
  for (const char* mask : {"", "no-subgroups"}) {
    on_each_device(mask, [](const Device& device) {
      const Tensors inputs = inputs_of(5, 150, 10, 22);
      const Capabilities& caps = device.state()->gpu().capabilities();
      for (const DecodeSchedule& schedule : std::to_array<DecodeSchedule>(
               {{3, 16, 2, 8, 1}, {1, 8, 1, 16, 32}, {2, 128, 4, 2, 2}})) {
        INFO(to_string(schedule.text()));
        const Session session(device, spelled(inputs, false));
        int attentions = 0;
        Program& program = session.state()->program;
        program.replan([&](const Problem& any) -> Schedule {
          const auto* problem = std::get_if<DecodeProblem>(&any);
          attentions += problem != nullptr ? 1 : 0;
          if (problem != nullptr && !why_invalid(schedule, *problem, caps)) return schedule;
          return candidates(any, program.target()).front();
        });
        check_close(session.run(inputs).at("y"), naive_attention(inputs), 1e-5F);
        CHECK(attentions == (caps.workgroups && caps.max_bindings >= 8 ? 1 : 0));
      }
    });
  }
}

TEST_CASE("every GPU's default for a decoder's step matches naive loops, when it is played") {
  on_each_played_gpu([](const Device& device) {
    const Tensors inputs = inputs_of(2, 75, 64, 64);
    const Session session(device, spelled(inputs, false));
    const auto enlarge = [](DecodeProblem& p) { p.keys = 4096; };
    check_close(run_as_if<DecodeProblem>(session, inputs, enlarge), naive_attention(inputs), 1e-5F);
  });
}

TEST_CASE("every attention of few queries has a schedule") {
  for (const int subgroup : {0, 4, 16, 32, 64, 128}) {
    const Target target{{.subgroup_size = subgroup}, profile_of({})};
    for (const DType operands : {f32, f16}) {
      for (const int depth : {2, 80, 256}) {
        for (const int width : {1, 256}) {
          const DecodeProblem problem{1, 8, 100, depth, width, operands};
          INFO(text("{} with subgroups of {}", problem, subgroup));
          CHECK_FALSE(candidates(problem, target).empty());
        }
      }
    }
  }
}

TEST_CASE("the widest heads that are tiled match naive loops") {
  on_each_device("play=nvidia", [](const Device& device) {
    const Capabilities& caps = device.state()->gpu().capabilities();
    const bool has_own_limits = caps.max_bindings >= 8;  // TILEWRIGHT_MASK may take them away.
    const int head = widest_tiled_head(caps);
    CHECK(head == (has_own_limits ? 256 : 64));
    const Tensors inputs = inputs_of(20, 20, 160, 160);
    const Session session(device, spelled(inputs, false), {.precision = Precision::f16});
    check_close(session.run(inputs).at("y"), naive_attention(inputs), 2e-3F);
    CHECK(session.profile(inputs).back().kernel.starts_with("attention") == has_own_limits);
    for (const DType operands : {f32, f16}) {
      const AttentionProblem widest{8, 4096, 4096, head, head, {.operands = operands}};
      CHECK_FALSE(candidates(widest, device.state()->gpu().target()).empty());
    }
  });
}

TEST_CASE("every attention that is fused has a schedule") {
  for (const int subgroup : {0, 4, 16, 32, 64, 128}) {
    for (const int shared : {16384, 32768}) {
      const Capabilities caps{.shared_bytes = shared, .subgroup_size = subgroup};
      const int head = widest_tiled_head(caps);
      for (const int transposed : {0, 1, 2, 3}) {
        const AttentionProblem problem{.queries = 100,
                                       .keys = 100,
                                       .depth = head,
                                       .width = head,
                                       .queries_along_depth = transposed % 2 == 0,
                                       .keys_along_depth = transposed < 2};
        INFO(text("{} with subgroups of {} and {} bytes", problem, subgroup, shared));
        CHECK_FALSE(candidates(problem, {caps, profile_of({})}).empty());
      }
    }
  }
}

TEST_CASE("the layout of cooperative matrices is found where it can be relied on") {
  on_each_device("", [](const Device& device) {
    const Capabilities& caps = device.state()->gpu().capabilities();
    CHECK(caps.matrix_layout.has_value() ==
          (caps.stable_matrix_layout && caps.has_matrices(f16, f32)));
  });
}

}  // namespace
}  // namespace tilewright::test

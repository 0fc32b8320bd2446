#include "kernels/fragment/schedule.h"

#include <bit>
#include <cmath>

#include "core/error.h"
#include "kernels/fragment/quads.h"
#include "kernels/ranking.h"

namespace tilewright {
namespace {

using Form = FragmentSchedule::Form;

/// The forms of the text, in the order of ours.
constexpr auto kTextForms =
    std::to_array({ScheduleText::Form::pull, ScheduleText::Form::im2col,
                   ScheduleText::Form::unpacked, ScheduleText::Form::blocks});

constexpr int kTexelLanes = 4;
constexpr int kMostSplit = 16;

/// With fewer multiply-adds than this, a product takes blocks only if they gain `kLeastGain`
/// fetches, as they are more shaders to compile.
constexpr double kSmallProduct = 1 << 21;
constexpr double kLeastGain = 2e6;

// As shares of the time of a plain product that has one texel in each row of its result.
constexpr double kGather = 1;  // To work out the address of an element of a patch, and its guard.
constexpr double kCopy = 0.5;

// Each of these takes as long as that many fetches, on an H200.
constexpr double kStore = 10;      // To store a texel.
constexpr double kDraw = 160'000;  // To start a draw, and to wait for the one before it.

/// With about this many fragments or fewer for each compute unit, the latency of fetches shows.
constexpr double kBusyFragments = 160;

/// The time of a draw, from what one of its fragments takes before it stores a texel.
double draw_cost(double fragments, double each, const Target& target) {
  const double busy = kBusyFragments * target.profile.compute_units;
  return kDraw + std::hypot(fragments, busy) * each + fragments * kStore;
}

/// What the fetches of B cost a fragment in a step of `depth`. See quads.h.
double step_of_b(const FragmentSchedule& s, const MatmulProblem& p, int depth) {
  if (!s.direct) return s.columns;
  if (p.b_along_k) return 4.0 * s.columns;
  const bool in_squares = s.columns == depth && p.n % (kWidestStrip * depth) == 0;
  return (in_squares ? 1 : 2) * std::max(s.columns, depth);
}

int depth_of_step(const MatmulProblem& p) {
  return p.types.operands == f16 ? 2 * kTexelLanes : kTexelLanes;
}

double cost_of_blocks(const FragmentSchedule& s, const MatmulProblem& p, const Target& target) {
  const int depth = depth_of_step(p);
  const double steps = ceil_ratio(1.0 * p.k, depth);
  const double blocks =
      1.0 * p.batch * s.split * ceil_ratio(1.0 * p.m, s.rows) * ceil_ratio(1.0 * p.n, s.columns);
  const double targets = 1.0 * s.rows * s.columns / kTexelLanes;
  const double each = ceil_ratio(steps, s.split) * (s.rows + step_of_b(s, p, depth));
  const double copy = s.direct ? 0 : draw_cost(steps * p.batch * p.n, depth, target);
  const double interleave = targets > 1 ? draw_cost(blocks * targets, 1, target) : 0;
  const bool is_small = 1.0 * p.batch * p.m * p.n * p.k < kSmallProduct;
  return (is_small ? kLeastGain : 0) + copy +
         draw_cost(blocks, each + (targets - 1) * kStore, target) + interleave +
         draw_cost(blocks * targets / s.split, s.split, target);
}

}  // namespace

FragmentSchedule FragmentSchedule::from(const ScheduleText& text) {
  const auto form =
      static_cast<Form>(std::ranges::find(kTextForms, text.form) - kTextForms.begin());
  if (form != Form::blocks) return {form};
  return {form, text.work[0], text.work[1], text.split, text.direct};
}

ScheduleText FragmentSchedule::text() const {
  return {.form = kTextForms.at(static_cast<std::size_t>(form)),
          .work = {rows, columns},
          .split = split,
          .direct = direct};
}

std::optional<std::string> why_invalid(const FragmentSchedule& s, const MatmulProblem& p,
                                       const Capabilities& caps) {
  if (s.form != Form::blocks) return std::nullopt;
  if (caps.workgroups) return "blocks are for fragment shaders";
  if (bytes_of(p.types.accumulator) != 4) return "blocks hold sums of 32 bits";
  const auto is_power_of_2 = [](int n) { return n > 0 && std::has_single_bit<unsigned>(n); };
  if (!is_power_of_2(s.rows) || !is_power_of_2(s.columns) || s.columns < kTexelLanes)
    return text("the sides of a block are powers of 2, with {} columns or more", kTexelLanes);
  if (const int64_t targets = int64_t{s.rows} * s.columns / kTexelLanes;
      targets > caps.max_render_targets)
    return text("it needs {} render targets, of {}", targets, caps.max_render_targets);
  if (s.split < 1 || s.split > kMostSplit) return text("split must be from 1 to {}", kMostSplit);
  return std::nullopt;
}

double cost(const FragmentSchedule& s, const MatmulProblem& p, const Target& target) {
  if (s.form == Form::blocks) return cost_of_blocks(s, p, target);
  const double across = ceil_ratio(1.0 * p.n, kTexelLanes);
  const double steps = ceil_ratio(1.0 * p.k, depth_of_step(p));
  const double of_b = kTexelLanes * (p.b_along_k || p.n % kTexelLanes != 0 ? 4 : 1);
  const double plain = draw_cost(across * p.batch * p.m, steps * (1 + of_b), target);
  const double gather = p.gathers ? kGather : 0;
  if (s.form == Form::pull) return plain * (1 + gather);
  // A copy gathers each element once, for all the texels of a row of the result.
  const double packed = plain * (1 + (gather + kCopy) / across);
  return s.form == Form::unpacked ? kTexelLanes * packed : packed;
}

std::vector<FragmentSchedule> fragment_candidates(const MatmulProblem& problem,
                                                  const Target& target) {
  std::vector<FragmentSchedule> all{{Form::pull}};
  if (problem.gathers && !target.caps.workgroups) all.push_back({Form::im2col});
  for (const auto& [rows, columns] : {std::pair(8, 4), {4, 8}, {4, 4}, {1, 4}}) {
    for (int split = 1; split <= kMostSplit; split *= 2) {
      for (const bool direct : {true, false})
        all.push_back({Form::blocks, rows, columns, split, direct});
    }
  }
  drop_invalid(all, problem, target.caps);
  return cheapest_first(all, problem, target);
}

}  // namespace tilewright

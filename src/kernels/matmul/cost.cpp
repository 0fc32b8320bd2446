// A model of the time that a product takes, by which the untuned choice is made. It counts what a
// workgroup does in each step along k, and how many workgroups fit a compute unit to hide one
// another's latency. `tilewright fit` finds its rates.
#include <array>

#include "graph/fusion/size_ranges.h"
#include "kernels/matmul/schedule.h"
#include "kernels/ranking.h"

namespace tilewright {
namespace {

/// Tiles up to this deep keep the body of the loop short.
constexpr int kShallow = 16;

/// Around a loop of this many steps, registers that the loop does not use can spill at no cost.
constexpr double kLongLoop = 48;

/// The share of ProductRates::other_registers that the loop does not use.
constexpr double kIdleInLoop = 0.4;

constexpr double kSlowdownPerSpill = 0.02;

/// The pass that adds up a split, in steps of the vector form, which each wait once for memory.
constexpr double kStepsOfDispatch = 6;
constexpr double kPartsInStep = 8;

/// Of one invocation, for one quantised weight.
constexpr double kCyclesToDecode = 3;

/// The same for a packed byte, as a matrix is given its elements one by one.
constexpr double kCyclesToSpreadByte = 2.5;

class TiledModel {
 public:
  TiledModel(const MatmulSchedule& s, const MatmulProblem& p, const Target& target)
      : s_(s),
        p_(p),
        profile_(target.profile),
        tiling_(s.tiling(p)),
        rates_(tiling_.on_matrices() ? profile_.matrix_rates : profile_.register_rates),
        invocations_(tiling_.invocations(target.caps)),
        accumulators_(1.0 * s.tile_m * s.tile_n * s.slices),
        products_(1.0 * s.tile_m * s.tile_n * s.tile_k / tiling_.density()),
        row_bytes_(s.tile_k * bytes_of(tiling_.tile_type())),
        a_bytes_(s.tile_m * row_bytes_),
        // Each band of subgroups loads a packed B for itself.
        b_bytes_(s.tile_n * row_bytes_ * (s.direct ? 1.0 * s.tile_m / s.work_m : 1)),
        steps_(ceil_ratio(1.0 * p.k, s.tile_k * s.split * s.steps_at_once()) * s.steps_at_once()) {}

  double cycles() const {
    const double tiles =
        p_.batch * ceil_ratio(1.0 * p_.m, s_.tile_m) * ceil_ratio(1.0 * p_.n, s_.tile_n);
    const double groups = ceil_ratio(tiles * s_.split, profile_.compute_units);
    const double work = steps_ * step_cycles() + rates_.epilogue * accumulators_;
    // A compute unit is bound by the work of all of its workgroups, or by the latency of each wave
    // of them. `hypot` is a smooth maximum of the two.
    const double waves = ceil_ratio(groups, resident_groups());
    return std::hypot(groups * work, waves * latency(work)) * spill_slowdown() + second_pass();
  }

 private:
  /// Of a compute unit, for one workgroup to load and multiply one pair of tiles.
  double step_cycles() const {
    const double reads = 1.0 / s_.work_n + (s_.direct ? 0 : 1.0 / s_.work_m);
    const double each_product = rates_.multiply + rates_.shared_read * reads +
                                (s_.tile_k > kShallow * tiling_.density() ? rates_.deep_tile : 0);
    const double lines = s_.tile_m * ceil_ratio(row_bytes_, profile_.cache_line_bytes);
    return products_ * each_product + rates_.load * (a_bytes_ + b_bytes_) +
           (p_.gathers ? rates_.gather * a_bytes_ : 0) + rates_.cache_line * lines +
           decoding_cycles() + rates_.register_move * moved() + rates_.barrier * (3 - s_.stages);
  }

  double decoding_cycles() const {
    const double weights = b_bytes_ / bytes_of(tiling_.tile_type());
    const bool spreads_bytes = s_.direct && p_.types.operands == i8;
    const double each = spreads_bytes              ? kCyclesToSpreadByte
                        : p_.decodes && !s_.direct ? kCyclesToDecode
                                                   : 0;
    return weights * each / profile_.unit.fmas_per_cycle;
  }

  /// What waits in registers from one part of a step to the next, and has to be moved there.
  double moved() const {
    if (tiling_.on_matrices()) return b_bytes_ / s_.steps_at_once();
    return layout_of_a(s_, p_).along_k ? products_ / s_.work_n : 0;
  }

  /// Of one workgroup from start to end, if it had a compute unit to itself.
  double latency(double work) const {
    // Too few invocations leave arithmetic units idle. Any beyond their number hide one another's
    // waits, once the loop has run for long enough that they have drifted apart.
    const double filled = invocations_ / profile_.unit.fmas_per_cycle;
    const double drift = steps_ / (steps_ + rates_.steps_to_drift);
    const double stretch = filled < 1 ? 1 / filled : std::pow(filled, -rates_.overlap * drift);
    const double serial = rates_.instruction_fetch * products_ + rates_.store * accumulators_;
    return rates_.group_start + serial / invocations_ +
           steps_ / s_.steps_at_once() * rates_.step_latency + work * stretch;
  }

  /// As the rates were fitted with. Budgets go by a count of what is live, in live_registers.cpp.
  double registers() const {
    const double in_flight = rates_.operand_registers * (a_bytes_ + b_bytes_) / 4;
    return rates_.other_registers + (accumulators_ + in_flight) / invocations_;
  }

  double resident_groups() const {
    const ComputeUnit& unit = profile_.unit;
    const double held = std::min<double>(registers(), unit.registers_per_invocation);
    const double shared_bytes = (a_bytes_ + (s_.direct ? 0 : b_bytes_)) * s_.stages;
    const double fitting =
        std::min({unit.registers / (held * invocations_), unit.shared_bytes / shared_bytes,
                  unit.resident_invocations / invocations_, 1.0 * unit.resident_groups});
    return std::max(std::floor(fitting), 1.0);
  }

  double spill_slowdown() const {
    const double harmless =
        kIdleInLoop * rates_.other_registers * std::min(steps_ / kLongLoop, 1.0);
    const double spilled = registers() - harmless - profile_.unit.registers_per_invocation;
    return 1 + kSlowdownPerSpill * std::max(spilled, 0.0);
  }

  /// To add up the parts of a split k.
  double second_pass() const {
    if (s_.split == 1) return 0;
    const double parts = 1.0 * p_.batch * p_.m * p_.n * s_.split;
    return rates_.second_pass + rates_.partial_sum * parts / profile_.compute_units;
  }

  const MatmulSchedule& s_;
  const MatmulProblem& p_;
  const Profile& profile_;
  Tiling tiling_;
  const ProductRates& rates_;
  double invocations_, accumulators_;
  double products_, row_bytes_, a_bytes_, b_bytes_;  // In one step.
  double steps_;
};

/// One schedule serves a range of rows. The best for its middle may fill the device only there.
double mean_over_range(const MatmulSchedule& s, const MatmulProblem& p, const Target& target) {
  constexpr std::array kShares{0.375, 0.5, 0.75, 1.0, 1.5, 2.0};
  double total = 0;
  for (const double share : kShares) {
    MatmulProblem one = p;
    one.m = static_cast<int64_t>(std::ceil(share * static_cast<double>(p.m)));
    total += TiledModel(s, one, target).cycles();
  }
  return total / kShares.size();
}

/// Wide workgroups read longer runs of B, but there must be enough of them, and enough k for each
/// slice.
double vector_cost(const MatmulSchedule& s, const MatmulProblem& p, const Target& target) {
  const int units = target.profile.compute_units;
  const double groups = p.batch * ceil_ratio(1.0 * p.n, s.tile_n) * s.split;
  const double waves = ceil_ratio(groups * s.tiling(p).invocations(target.caps), 1024.0 * units);
  const bool short_runs =
      p.b_along_k ? s.slices < 8 : s.tile_n < 2 * s.work_n && groups > 2 * units;
  const bool leaves_idle = 2 * groups < units;
  const double steps = ceil_ratio(1.0 * p.k, s.tile_k * s.split) + std::log2(s.slices);
  const double second_pass = s.split == 1 ? 0 : kStepsOfDispatch + s.split / kPartsInStep;
  return waves * steps * (short_runs ? 2 : 1) * (leaves_idle ? 1.5 : 1) + second_pass;
}

/// With quantised weights the vector form is bound by its instructions, which this counts. The
/// result is in cycles, and the rates of the two waits are fitted on an H200.
double decoding_vector_cost(const MatmulSchedule& s, const MatmulProblem& p, const Target& target) {
  constexpr double kCyclesOfLoneInstruction = 4.7;
  constexpr double kStepLatency = 310;
  const auto rows = static_cast<double>(p.m);
  const int columns = s.work_n * p.products();
  const double invocations = s.tiling(p).invocations(target.caps);
  const bool staged = layout_of_a(s, p).vectors() > 0;

  const double for_weight = 2.2 + rows;
  const double for_block = 12;
  const double to_make_a = p.has_prologue ? 10 : 2;
  const double to_read_a = staged ? 1.2 : to_make_a;
  const double in_step =
      1.0 * s.tile_k / s.slices * (columns * for_weight + rows * to_read_a) + columns * for_block;
  const double before =
      rows * p.k / invocations * ((staged ? to_make_a : 0) + (p.has_prologue ? 3 : 0));
  const double after = 2 * rows * columns * std::log2(s.slices);

  const double steps = ceil_ratio(1.0 * p.k, s.tile_k);
  const double groups =
      ceil_ratio(p.batch * ceil_ratio(1.0 * p.n, s.tile_n), target.profile.compute_units);
  return groups * invocations * (before + steps * in_step + after) /
             target.profile.unit.fmas_per_cycle +
         kCyclesOfLoneInstruction * in_step + kStepLatency * steps;
}

}  // namespace

double cost(const MatmulSchedule& schedule, const MatmulProblem& problem, const Target& target) {
  if (schedule.form == MatmulSchedule::Form::vector)
    return (problem.decodes ? decoding_vector_cost : vector_cost)(schedule, problem, target);
  if (!problem.fixed_rows && 1.0 * problem.n * problem.k < kWideLayer * kWideLayer)
    return mean_over_range(schedule, problem, target);
  return TiledModel(schedule, problem, target).cycles();
}

}  // namespace tilewright

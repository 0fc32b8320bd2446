#include "kernels/attention/decode_schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"
#include "graph/fusion/attention.h"
#include "kernels/mma/tiling.h"

namespace tilewright {
namespace {

constexpr int kMostParts = 32;
constexpr int kMostRows = 8;
constexpr int kMostOwnKeys = 8;

/// For addresses, and what is on its way through the softmax.
constexpr double kOtherRegisters = 40;

// In cycles. They are fitted to a decoder's steps on an H200.
constexpr double kIssue = 2.2;       // An instruction, on all of a compute unit's lanes.
constexpr double kDependence = 3.2;  // The same, where no other subgroup fills its waits.
constexpr double kFetch = 7.5;       // An instruction of the shader's text, which no cache has.
constexpr double kLoadLatency = 830;
constexpr double kByte = 0.024;  // Loaded by a compute unit.
constexpr double kSecondPass = 5400;
constexpr double kMergedPart = 40;
constexpr double kBarrier = 40;

// In instructions, for each row.
constexpr double kWeighing = 10;     // A key's mask, maximum and exponential.
constexpr double kQueryFeature = 6;  // Loading it, and perhaps rotating it.

Footprint footprint(const DecodeSchedule& s, const DecodeProblem& p, const Capabilities& caps) {
  const int of_row = 4 * s.slices * s.slice_of(p.width, p) + 24;
  const int exchanged = s.slices > std::max(caps.subgroup_size, 1) ? 16 * s.invocations() : 0;
  return {s.invocations(), s.parts(caps) * s.rows * of_row + exchanged};
}

bool is_power_of_2(int n) { return n > 0 && std::has_single_bit(static_cast<unsigned>(n)); }

/// Each invocation has one or two vectors of a key, unless more keep its slices within a subgroup.
std::vector<int> slice_counts(const DecodeProblem& p, const Capabilities& caps) {
  const auto vectors = static_cast<unsigned>(ceil_ratio(1.0 * std::max(p.depth, p.width), p.run()));
  const auto most = static_cast<int>(std::bit_ceil(vectors));
  std::vector<int> counts;
  for (int slices = most; slices >= std::max(most / 4, 1); slices /= 2) {
    if (2 * slices >= most || 2 * slices > caps.subgroup_size) counts.push_back(slices);
  }
  return counts;
}

}  // namespace

std::string to_string(const DecodeProblem& p) {
  return text("{}×{}×{}×{}→{} {} decode", p.batch, p.rows, p.keys, p.depth, p.width, p.operands);
}

DecodeSchedule DecodeSchedule::from(const ScheduleText& t) {
  const int rows = t.form == ScheduleText::Form::vector ? t.tile[0] : 0;
  return {rows, t.tile[1], t.work[1], t.slices, t.split};
}

ScheduleText DecodeSchedule::text() const {
  return {.form = ScheduleText::Form::vector,
          .tile = {rows, keys, 1},
          .work = {rows, own_keys},
          .slices = slices,
          .split = split};
}

std::optional<std::string> why_invalid(const DecodeSchedule& s, const DecodeProblem& p,
                                       const Capabilities& caps) {
  if (s.rows < 1 || s.rows > kMostRows)
    return text("it must be a vector of 1 to {} rows", kMostRows);
  if (!is_power_of_2(s.keys) || !is_power_of_2(s.own_keys) || !is_power_of_2(s.slices) ||
      s.own_keys > std::min(s.keys, kMostOwnKeys) || std::max(s.keys, s.slices) > kLargestSetting)
    return "its keys and slices must be small powers of 2";
  // New rows of a cache are all taken in the first trip.
  if (s.keys < std::min<int64_t>(p.keys, kFewQueries)) return "a trip must take more keys";
  if (s.invocations() > caps.max_invocations) return "its workgroup is too large";
  if (s.invocations() < caps.subgroup_size) return "it needs whole subgroups";
  if (!is_power_of_2(s.split) || std::max(s.split, s.parts(caps)) > kMostParts)
    return text("it can merge only a power of 2 of parts, up to {}", kMostParts);
  if (footprint(s, p, caps).shared_bytes > caps.shared_bytes)
    return "it needs too much workgroup memory";
  return std::nullopt;
}

double registers(const DecodeSchedule& s, const DecodeProblem& p, const Target& /*target*/) {
  const double features = s.slice_of(p.depth, p) + s.slice_of(p.width, p);
  const double loaded = s.own_keys * features * bytes_of(p.operands) / 4;
  return kOtherRegisters + s.rows * (features + s.own_keys + 2) + loaded;
}

double cost(const DecodeSchedule& s, const DecodeProblem& p, const Target& target) {
  const Capabilities& caps = target.caps;
  const ComputeUnit& unit = target.profile.unit;
  const double groups = static_cast<double>(p.batch) * ceil_ratio(1.0 * p.rows, s.rows) * s.split;
  const double on_unit = ceil_ratio(groups, target.profile.compute_units);
  const double keys = ceil_ratio(1.0 * p.keys, s.split);
  // A cache that grows is seldom a whole number of trips.
  const double trips = std::max(keys / s.keys + 0.5, 1.0);

  const double depth = s.slice_of(p.depth, p), width = s.slice_of(p.width, p);
  const bool shuffles = s.slices <= std::max(caps.subgroup_size, 1);
  const double exchange = shuffles ? 2 * std::log2(s.slices) : s.slices;
  const double of_key = (depth + width) * (s.rows + 1) + s.rows * (exchange + kWeighing);
  const double of_trip = s.own_keys * of_key + s.rows * width;
  const double once =
      s.rows * (depth * kQueryFeature + 2 * width * (std::log2(s.in_subgroup(caps)) + 1));
  const double instructions = trips * of_trip + once;

  const double fitting =
      std::min<double>(unit.registers / registers(s, p, target), unit.resident_invocations);
  const double resident =
      std::clamp<double>(std::floor(fitting / s.invocations()), 1, unit.resident_groups);
  const double barriers = shuffles ? 0 : 2 * kBarrier * ceil_ratio(s.rows * s.own_keys, 4);
  const double issuing = kIssue * instructions * on_unit * s.invocations() / unit.fmas_per_cycle;
  const double loading =
      kByte * on_unit * keys * static_cast<double>((p.depth + p.width) * bytes_of(p.operands));
  const double waiting = ceil_ratio(on_unit, resident) *
                         (trips * (kLoadLatency + barriers) + kDependence * instructions);
  const double merging =
      kMergedPart * (s.parts(caps) / 2.0 + s.split) + (s.split > 1 ? kSecondPass : 0);
  return kFetch * (of_trip + once) + std::hypot(issuing, loading, waiting) + merging;
}

std::vector<DecodeSchedule> candidates(const DecodeProblem& problem, const Target& target) {
  std::vector<DecodeSchedule> all;
  for (int rows = 1; rows <= std::min<int64_t>(problem.rows, kMostRows); ++rows) {
    // More rows than the fewest that give as many tiles would only be padding.
    if (ceil_ratio(1.0 * problem.rows, ceil_ratio(1.0 * problem.rows, rows)) < rows) continue;
    for (const int slices : slice_counts(problem, target.caps)) {
      for (int invocations = std::max(slices, 32); invocations <= 512; invocations *= 2) {
        for (const int own : {1, 2, 4}) {
          const int keys = invocations / slices * own;
          for (int split = 1; split == 1 || split * keys <= problem.keys; split *= 2)
            all.push_back({rows, keys, own, slices, split});
        }
      }
    }
  }
  drop_invalid(all, problem, target.caps);
  all = well_occupied_first(
      cheapest_first(all, problem, target), target,
      [&](const DecodeSchedule& s) { return footprint(s, problem, target.caps); });
  // A workgroup must also fit the registers of one compute unit.
  const Profile& profile = target.profile;
  return sorted_by(all, [&](const DecodeSchedule& s) {
    const int budget = std::min({profile.budget.attention, profile.unit.registers_per_invocation,
                                 profile.unit.registers / s.invocations()});
    return std::max(registers(s, problem, target) - budget, 0.0);
  });
}

}  // namespace tilewright

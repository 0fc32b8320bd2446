// The families of kernels, behind one interface. Each has a folder, in which:
//
// - a *problem* is the plain facts of a fused group that decide how to run it;
// - a *schedule* is one way to run it;
// - `candidates` lists the schedules that are valid on a target, with the lowest `cost` first;
// - `passes_of` generates the kernels of a group, for one schedule.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/attention/decode_schedule.h"
#include "kernels/attention/schedule.h"
#include "kernels/elementwise/schedule.h"
#include "kernels/fragment/schedule.h"
#include "kernels/matmul/schedule.h"
#include "kernels/reduce/schedule.h"

namespace tilewright {

using Problem =
    std::variant<ElementwiseProblem, ReduceProblem, MatmulProblem, AttentionProblem, DecodeProblem>;

/// A MatmulProblem may have a FragmentSchedule, which needs no workgroups.
using Schedule = std::variant<ElementwiseSchedule, ReduceSchedule, MatmulSchedule, FragmentSchedule,
                              AttentionSchedule, DecodeSchedule>;

using ChooseSchedule = std::function<Schedule(const Problem& problem)>;

/// The most promising first. There is always one.
std::vector<Schedule> candidates(const Problem& problem, const Target& target);

/// The yardstick of the benchmarks: the textbook schedule of a product, and the default of the
/// rest.
Schedule baseline_schedule(const Problem& problem, const Target& target);

// Products and attentions can be tuned, and so their problems and schedules have a text.

/// What a tuning file has the problem's schedule under. It is empty if it cannot be tuned.
std::string tuning_key(const Problem& problem);

ScheduleText text_of(const Schedule& schedule);

/// What `text` means for the problem, whether or not a device can run it.
Schedule schedule_from(const ScheduleText& text, const Problem& problem);

/// Why the schedule cannot run the problem on this device, if it cannot.
std::optional<std::string> why_invalid(const Schedule& schedule, const Problem& problem,
                                       const Capabilities& caps);

}  // namespace tilewright

#include "runtime/scheduler.h"

#include "kernels/contraction/choice.h"

namespace tilewright {

ChooseSchedule scheduler(const SessionOptions& options, const DeviceInfo& /*device*/,
                         const Capabilities& caps) {
  if (!options.schedule.empty()) {
    return [schedule = parse_schedule(options.schedule)](const Problem&) { return schedule; };
  }
  if (options.baseline)
    return [&caps](const Problem& problem) { return baseline_schedule(problem, caps); };
  return [&caps, chosen = std::map<std::string, Schedule>()](const Problem& problem) mutable {
    const auto [entry, is_new] = chosen.try_emplace(to_string(problem));
    if (is_new) entry->second = candidates(problem, caps).front();
    return entry->second;
  };
}

}  // namespace tilewright

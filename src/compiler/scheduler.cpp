#include "compiler/scheduler.h"

#include "compiler/tuning_file.h"

namespace tilewright {

ChooseSchedule scheduler(const SessionOptions& options, const DeviceInfo& device,
                         const Target& target) {
  if (options.baseline && options.schedule.empty())
    return [&target](const Problem& problem) { return baseline_schedule(problem, target); };

  const auto given =
      options.schedule.empty() ? std::nullopt : std::optional(parse_schedule(options.schedule));
  // A model's layers repeat, and ranking a product's candidates takes a while.
  return [&target, given, tuned = TuningFile(options.tuning).of(device),
          chosen = std::map<std::pair<std::string, MatmulProblem>, Schedule>()](
             const Problem& problem) mutable {
    const auto* product = std::get_if<MatmulProblem>(&problem);
    if (given && product != nullptr) return schedule_from(*given, problem);
    const std::string key = tuning_key(problem);
    if (key.empty()) return candidates(problem, target).front();
    if (const auto winner = stored_winner(tuned, problem, target.caps)) return *winner;
    // A key leaves out some facts of a product.
    const auto [entry, is_new] =
        chosen.try_emplace({key, product != nullptr ? *product : MatmulProblem()});
    if (is_new || why_invalid(entry->second, problem, target.caps))
      entry->second = candidates(problem, target).front();
    return entry->second;
  };
}

}  // namespace tilewright

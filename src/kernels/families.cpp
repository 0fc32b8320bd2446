#include "kernels/families.h"

#include "core/error.h"

namespace tilewright {
namespace {

template <class Own>
std::vector<Schedule> as_any(const std::vector<Own>& schedules) {
  return {schedules.begin(), schedules.end()};
}

}  // namespace

std::vector<Schedule> candidates(const Problem& problem, const Target& target) {
  std::vector<Schedule> found =
      std::visit([&](const auto& own) { return as_any(candidates(own, target)); }, problem);
  // No tile suits a product on a device without workgroups, nor one of 64-bit elements.
  if (const auto* product = std::get_if<MatmulProblem>(&problem); product && found.empty())
    found = as_any(fragment_candidates(*product, target));
  ensure(!found.empty(), "every problem has a schedule");
  return found;
}

Schedule baseline_schedule(const Problem& problem, const Target& target) {
  const auto* product = std::get_if<MatmulProblem>(&problem);
  if (product == nullptr) return candidates(problem, target).front();
  if (!target.caps.workgroups) return FragmentSchedule{FragmentSchedule::Form::unpacked};
  const MatmulSchedule textbook = textbook_schedule(*product);
  return why_invalid(textbook, *product, target.caps) ? Schedule(FragmentSchedule()) : textbook;
}

std::string tuning_key(const Problem& problem) {
  if (const auto* product = std::get_if<MatmulProblem>(&problem)) return to_string(*product);
  if (const auto* attention = std::get_if<AttentionProblem>(&problem)) return to_string(*attention);
  if (const auto* decode = std::get_if<DecodeProblem>(&problem)) return to_string(*decode);
  return {};
}

ScheduleText text_of(const Schedule& schedule) {
  if (const auto* tiled = std::get_if<MatmulSchedule>(&schedule)) return tiled->text();
  if (const auto* fragment = std::get_if<FragmentSchedule>(&schedule)) return fragment->text();
  if (const auto* decode = std::get_if<DecodeSchedule>(&schedule)) return decode->text();
  return std::get<AttentionSchedule>(schedule).text();
}

Schedule schedule_from(const ScheduleText& text, const Problem& problem) {
  if (std::holds_alternative<AttentionProblem>(problem)) return AttentionSchedule::from(text);
  if (std::holds_alternative<DecodeProblem>(problem)) return DecodeSchedule::from(text);
  if (text.has_workgroups()) return MatmulSchedule::from(text);
  return FragmentSchedule::from(text);
}

std::optional<std::string> why_invalid(const Schedule& schedule, const Problem& problem,
                                       const Capabilities& caps) {
  if (const auto* product = std::get_if<MatmulProblem>(&problem);
      product != nullptr && (product->has_sibling || product->has_prologue) &&
      text_of(schedule).form != ScheduleText::Form::vector)
    return "only the vector form has a prologue or a sibling";
  if (const auto* tiled = std::get_if<MatmulSchedule>(&schedule))
    return why_invalid(*tiled, std::get<MatmulProblem>(problem), caps);
  if (const auto* fragment = std::get_if<FragmentSchedule>(&schedule))
    return why_invalid(*fragment, std::get<MatmulProblem>(problem), caps);
  if (const auto* attention = std::get_if<AttentionSchedule>(&schedule))
    return why_invalid(*attention, std::get<AttentionProblem>(problem), caps);
  if (const auto* decode = std::get_if<DecodeSchedule>(&schedule))
    return why_invalid(*decode, std::get<DecodeProblem>(problem), caps);
  return std::nullopt;  // The other families have no settings that could be wrong.
}

}  // namespace tilewright

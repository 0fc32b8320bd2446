#include "kernels/schedule_text.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "core/error.h"

namespace tilewright {
namespace {

constexpr auto kFormNames = std::to_array<std::string_view>(
    {"pull", "registers", "matrices", "vector", "im2col", "unpacked", "blocks"});

/// Removes the text up to the first `separator` from `rest`, and returns it.
std::string_view take(std::string_view& rest, char separator) {
  const std::size_t end = std::min(rest.find(separator), rest.size());
  const std::string_view part = rest.substr(0, end);
  rest.remove_prefix(std::min(end + 1, rest.size()));
  return part;
}

bool parse_numbers(std::string_view numbers, std::span<int> targets) {
  for (int& target : targets) {
    const std::string_view digits = take(numbers, 'x');
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), target);
    if (error != std::errc() || end != digits.data() + digits.size()) return false;
  }
  return numbers.empty();
}

bool parse_setting(std::string_view setting, ScheduleText& s) {
  const std::string_view name = take(setting, '=');
  if (name == "tile") return parse_numbers(setting, s.tile);
  if (name == "work") return parse_numbers(setting, s.work);
  if (name == "slices") return parse_numbers(setting, {&s.slices, 1});
  if (name == "split") return parse_numbers(setting, {&s.split, 1});
  if (name == "stages") return parse_numbers(setting, {&s.stages, 1});
  (name == "direct" ? s.direct : s.interleaved) = setting == "1";
  return (name == "interleaved" || name == "direct") && (setting == "0" || setting == "1");
}

}  // namespace

std::string to_string(const ScheduleText& s) {
  std::string result(kFormNames.at(static_cast<std::size_t>(s.form)));
  if (!s.has_workgroups() && s.form != ScheduleText::Form::blocks) return result;
  if (s.has_workgroups()) result += text(" tile={}", join(s.tile, "x"));
  result += text(" work={}", join(s.work, "x"));
  if (s.slices != 1) result += text(" slices={}", s.slices);
  if (s.split != 1) result += text(" split={}", s.split);
  if (s.stages != 1) result += text(" stages={}", s.stages);
  if (!s.interleaved) result += " interleaved=0";
  if (s.direct) result += " direct=1";
  return result;
}

ScheduleText parse_schedule(std::string_view description) {
  std::string_view rest = description;
  const auto form = std::find(kFormNames.begin(), kFormNames.end(), take(rest, ' '));
  if (form == kFormNames.end()) {
    fail(ErrorKind::invalid_input, "the schedule \"{}\" must start with one of {}", description,
         join(kFormNames));
  }
  ScheduleText schedule{.form = static_cast<ScheduleText::Form>(form - kFormNames.begin())};
  while (!rest.empty()) {
    const std::string_view setting = take(rest, ' ');
    if (setting.empty() || parse_setting(setting, schedule)) continue;
    fail(ErrorKind::invalid_input,
         "the schedule setting \"{}\" is none of tile=MxNxK, work=MxN, slices=N, split=N, "
         "stages=N, interleaved=0|1, direct=0|1",
         setting);
  }
  return schedule;
}

}  // namespace tilewright

// A schedule as users and tuning files spell it: "matrices tile=128x128x32 work=64x64 stages=2".
// Each family that can be tuned says what the settings mean to it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace tilewright {

struct ScheduleText {
  enum class Form : std::uint8_t { pull, registers, matrices, vector, im2col, unpacked, blocks };

  Form form = Form::pull;
  std::array<int, 3> tile = {1, 1, 1};
  std::array<int, 2> work = {1, 1};
  int slices = 1;
  int split = 1;
  int stages = 1;
  bool interleaved = true;
  bool direct = false;

  bool has_workgroups() const { return form != Form::pull && form < Form::im2col; }

  friend bool operator==(const ScheduleText&, const ScheduleText&) = default;
};

/// Settings that have their default are left out.
std::string to_string(const ScheduleText& schedule);

/// The settings may come in any order.
ScheduleText parse_schedule(std::string_view description);

}  // namespace tilewright

// Sizes that change between runs are scheduled by range. Each range that a session meets costs a
// plan and its shaders, so there are few, and fewer for layers whose runs are short anyway.
#pragma once

#include "graph/value.h"

namespace tilewright {

/// Layers with this many features have narrower ranges, as there a prompt of some hundred rows is
/// worth a schedule of its own.
inline constexpr double kWideLayer = 1024;

/// The rows that a contraction or an attention is scheduled for. If they change between runs, this
/// is a size in the middle of their range, and the range is guarded.
int64_t scheduled_rows(const Value& main_op);

}  // namespace tilewright

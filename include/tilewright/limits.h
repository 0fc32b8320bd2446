#pragma once

#include <cstdint>

namespace tilewright {

/// What a model may ask of one run. Raise them for a model that needs more, and lower them to
/// refuse a model from a stranger sooner.
struct Limits {
  /// Of a Loop, a Scan or a recurrent operator. Those of nested loops multiply.
  std::int64_t trips = 1 << 20;

  /// Of one whose body is planned afresh for each trip. Also the items of a split into a sequence.
  std::int64_t planned_trips = 1 << 13;

  /// Nodes that are planned, counting those of every such trip and every call of a function.
  std::int64_t nodes = 1 << 20;
};

}  // namespace tilewright

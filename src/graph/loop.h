// Loops whose trip count is known when a run starts. The body is planned once and replayed, with no
// read-back. Each part of the state has two buffers, which the trips read and write by turns.
#pragma once

#include <functional>

#include "graph/value.h"

namespace tilewright {

/// The inputs of a loop's values are the initial state, and then what the body reads from outside.
struct Loop {
  Dim trips;
  Values state;  ///< Stand for the state at the start of a trip.
  Values next;   ///< The state at its end.
  Hash hash = 0;
};

/// The state after `body` has been applied to `initial` `trips` times. `body` is called once, and
/// must keep every type and shape. A counter, or the outputs of each trip, are parts of the state
/// like any other. `site` tells the loop from any that it is nested in.
Values repeat(Hash site, const Dim& trips, const Values& initial,
              const std::function<Values(const Values& state)>& body);

/// A loop with a state like `initial`, and no body yet.
Loop open_loop(Hash site, const Dim& trips, const Values& initial);

/// The values that the body reads, and that are the same on every trip. Constants are among them.
Values invariants(const Loop& loop);

/// Every part of the final state of the loop that `part` is one of.
Values results_of_loop(const Value& part);

}  // namespace tilewright

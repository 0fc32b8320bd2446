// Random numbers. Each is a function of a key and its own position, so every device draws the same.
#pragma once

#include "graph/value.h"

namespace tilewright {

/// The seed of the run, a u64 scalar.
Value run_seed();

// `key` is a u64 scalar, and the results are f32.
Value random_uniform(const Shape& shape, const Value& key);  ///< In [0, 1).
Value random_normal(const Shape& shape, const Value& key);

}  // namespace tilewright

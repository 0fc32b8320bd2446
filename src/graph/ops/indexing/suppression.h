// Greedy selection: each candidate in turn is kept, unless one that was kept before is its rival.
//
// The inputs of a `Primitive::suppression` are the arguments of `suppress`.
#pragma once

#include "graph/value.h"

namespace tilewright {

inline constexpr int kBitsInWord = 32;

/// A u32 in which just that bit is set.
inline Expr bit(const Expr& place) { return integer_constant(u32, 1) << cast(u32, place); }

/// 1 for each candidate that is kept, and otherwise 0. `alive` has the same for those that may be,
/// as i32 [rows, n]. `rivals` is u32 [rows, n / 32, n]: for each candidate, a bit for each earlier
/// one. One workgroup takes a row, so n is a fixed multiple of 32, and at most a few thousand.
Value suppress(const Value& alive, const Value& rivals);

/// The same as a suppression node, for a device without workgroups.
Value suppression_as_loop(const Value& node);

}  // namespace tilewright

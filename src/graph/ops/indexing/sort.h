// Sorting.
//
// A `Primitive::sort` is the `sorted_order` of its input, a matrix of `sort_keys`.
#pragma once

#include "graph/value.h"

namespace tilewright {

/// Integers that are ordered as the elements of `x` are, with NaN last.
Value sort_keys(const Value& x);

enum class Direction : bool { ascending, descending };

/// The i32 positions along the last axis of the first `count` elements in sorted order. Equal
/// elements keep their order.
Value sorted_order(const Value& x, const Dim& count, Direction direction = Direction::ascending);

/// The same as a sort node, for a device without workgroups.
Value sort_as_reduces(const Value& node);

/// For each row of the matrix `x`, how many rows come before it in dictionary order, as i32.
Value rank_rows(const Value& x);

}  // namespace tilewright

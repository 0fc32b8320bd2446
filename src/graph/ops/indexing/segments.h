// Reducing runs of elements whose bounds come from data.
//
// The inputs of a `Primitive::segments` are the arguments of `reduce_segments`.
#pragma once

#include "graph/value.h"

namespace tilewright {

/// Where each of `count` segments starts, and where the last ends, as i32 [rows, count + 1].
/// Segment `i` of a row has the elements at which the sorted i32 `keys`, which are [rows, m], are
/// `i`.
Value segment_starts(const Value& keys, const Dim& count);

/// Each segment of `x`, which is [rows, m, columns], reduced in a fixed order. The result is [rows,
/// count, columns]. That of an empty segment is unspecified.
Value reduce_segments(Reduction reduction, const Value& x, const Value& keys, const Value& starts);

/// The same as a segments node, for a device without workgroups.
Value segments_as_scan(const Value& node);

/// The same again, for the host. Each result tries every element.
Value segments_as_reduce(const Value& node);

}  // namespace tilewright

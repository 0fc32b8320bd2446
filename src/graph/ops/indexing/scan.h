// Prefix scans: running sums, products and extremes.
//
// A `Primitive::scan` runs along axis 1 of its first input, which is [rows, n, columns]. If it has
// a window, it scans blocks of that length side by side. Each but the first then starts from an
// element of its second input, which has the running totals of the blocks.
#pragma once

#include "graph/value.h"
#include "target/capabilities.h"

namespace tilewright {

/// Each element reduced with those before it along `axis`, in a fixed order.
Value scan(Reduction reduction, const Value& x, int64_t axis);

/// A scan node as the device can compute it: long rows are cut into blocks.
Value fit_scan(const Value& node, const Capabilities& caps);

/// A scan along axis 1 of `x`, which is [rows, n, columns], that needs no workgroups. It starts
/// afresh wherever the sorted integers `segments`, which are [rows, n], change, if there are any.
Value scan_by_reduces(Reduction reduction, const Value& x, const Value& segments);

/// The i32 positions of the first `count` true elements of the vector `mask`, which has that many.
Value true_positions(const Value& mask, const Dim& count);

}  // namespace tilewright

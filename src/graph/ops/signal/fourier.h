// The discrete Fourier transform.
//
// A `Primitive::fourier` transforms axis 1 of its first input, which is f32 [rows, length, columns,
// parts], and gives [rows, bins, columns, 2]. Once it fits a workgroup, its window has the radices
// of its steps, and its second input the roots of unity, as [length, 2].
#pragma once

#include "graph/value.h"
#include "target/capabilities.h"

namespace tilewright {

/// The first `bins` terms of the transform of `length` points, as [..., bins, 2], in f32 or better.
/// `x` is [..., n, 1] if real or [..., n, 2] if complex, and is cut or padded with zeros to fit.
Value fourier_transform(const Value& x, int64_t length, int64_t bins);

/// Its inverse, with all `length` terms.
Value inverse_fourier_transform(const Value& x, int64_t length);

/// What a point takes of workgroup memory at most, with its share of the padding.
inline constexpr int kFourierPointBytes = 10;

/// A fourier node as the device can compute it: as kernels, or as products.
Value fit_fourier(const Value& node, const Capabilities& caps);

}  // namespace tilewright

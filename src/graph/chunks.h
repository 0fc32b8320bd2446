#pragma once

#include <algorithm>
#include <cmath>

#include "graph/value.h"
#include "target/bindings.h"

namespace tilewright {

/// The bindings that a stored tensor takes. That is at the present sizes, which planning later
/// guards. It is a double because a view may have more elements than an integer can count.
inline double count_chunks(DType dtype, const Shape& shape, const Capabilities& caps) {
  double bytes = bytes_of(dtype);
  for (const Dim& dim : shape) bytes *= static_cast<double>(dim.present());
  return std::max(std::ceil(bytes / static_cast<double>(chunk_bytes(caps))), 1.0);
}

}  // namespace tilewright

// Finding out which invocation holds which element of a cooperative matrix.
#pragma once

#include "device/gpu.h"

namespace tilewright::vulkan {

/// See Capabilities::matrix_layout and b_layout.
struct MatrixLayouts {
  std::optional<MatrixLayout> accumulators, b;
};

/// Vulkan leaves them to the driver, so this runs a shader whose matrices hold their own offsets.
/// It waits for `gpu`, which must have no other work.
MatrixLayouts find_matrix_layouts(Gpu& gpu);

}  // namespace tilewright::vulkan

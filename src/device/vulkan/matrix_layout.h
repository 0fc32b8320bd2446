// Finding out which invocation holds which element of a cooperative matrix.
#pragma once

#include "device/gpu.h"

namespace tilewright::vulkan {

/// Vulkan leaves that to the driver, so this runs a shader whose matrices hold their own offsets.
/// It waits for `gpu`, which must have no other work.
std::optional<MatrixLayout> find_matrix_layout(Gpu& gpu);

}  // namespace tilewright::vulkan

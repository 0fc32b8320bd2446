#pragma once

#include <memory>

#include "device/vulkan/context.h"

namespace tilewright::vulkan {

/// A Gpu on a device that an application has opened. The mask hides what that did not enable.
std::unique_ptr<Gpu> adopt(const PhysicalDevice& physical, Borrowed borrowed,
                           const GpuOptions& options);

}  // namespace tilewright::vulkan

// The Vulkan Memory Allocator, configured for a loader that is opened at run time.
#pragma once

#include "device/vulkan/api.h"

#define VMA_VULKAN_VERSION 1001000
#define VMA_STATIC_VULKAN_FUNCTIONS 0
#define VMA_DYNAMIC_VULKAN_FUNCTIONS 1
#define VMA_STATS_STRING_ENABLED 0
#include <vk_mem_alloc.h>

#define VMA_IMPLEMENTATION
#include "device/vulkan/vma.h"

#include "device/vulkan/physical_device.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <set>

#include "core/error.h"

namespace tilewright::vulkan {
namespace {

constexpr std::uint32_t kNvidia = 0x10de;

constexpr int kUsualSubgroupSize = 32;

int at_most(std::uint32_t limit, int most = std::numeric_limits<int>::max()) {
  return static_cast<int>(std::min<int64_t>(limit, most));
}

bool multiplies_f16_into_f32(const VkCooperativeMatrixPropertiesKHR& product) {
  return product.scope == VK_SCOPE_SUBGROUP_KHR && product.saturatingAccumulation == VK_FALSE &&
         product.AType == VK_COMPONENT_TYPE_FLOAT16_KHR && product.BType == product.AType &&
         product.CType == VK_COMPONENT_TYPE_FLOAT32_KHR && product.ResultType == product.CType;
}

bool only_copies(const VkQueueFamilyProperties& family) {
  return (family.queueFlags & ~VkQueueFlags{VK_QUEUE_SPARSE_BINDING_BIT}) == VK_QUEUE_TRANSFER_BIT;
}

}  // namespace

PhysicalDevice::PhysicalDevice(std::shared_ptr<const Instance> instance, VkPhysicalDevice handle,
                               std::optional<std::uint32_t> queue_family)
    : instance_(std::move(instance)), handle_(handle) {
  instance_->GetPhysicalDeviceProperties(handle_, &properties_);
  if (properties_.apiVersion < VK_API_VERSION_1_1) {
    fail(ErrorKind::no_device, "{} has only Vulkan 1.0, and 1.1 is needed; update its driver",
         +properties_.deviceName);
  }
  extensions_ = enumerate<VkExtensionProperties>([&](auto... list) {
    instance_->EnumerateDeviceExtensionProperties(handle_, nullptr, list...);
  });
  choose_queue_families(queue_family);
}

void PhysicalDevice::choose_queue_families(std::optional<std::uint32_t> wanted) {
  const auto families = enumerate<VkQueueFamilyProperties>(
      [&](auto... list) { instance_->GetPhysicalDeviceQueueFamilyProperties(handle_, list...); });
  const auto family = std::ranges::find_if(families, [&](const auto& one) {
    return (one.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0 &&
           (!wanted || &one - families.data() == *wanted);
  });
  if (family == families.end()) {
    fail(ErrorKind::no_device, "{} cannot run compute shaders{}", +properties_.deviceName,
         wanted ? text(" on queue family {}", *wanted) : "");
  }
  queue_family_ = static_cast<std::uint32_t>(family - families.begin());
  timestamp_bits_ = at_most(family->timestampValidBits);

  const auto copier = std::ranges::find_if(families, only_copies);
  const bool has_engine = !wanted && kind() == GpuKind::discrete && copier != families.end();
  copy_family_ = has_engine ? static_cast<std::uint32_t>(copier - families.begin()) : queue_family_;
}

template <class Part>
Part PhysicalDevice::properties(VkStructureType type, const char* extension) const {
  Part part{.sType = type};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                  .pNext = &part};
  if (extension == nullptr || has(extension)) {
    instance_->GetPhysicalDeviceProperties2(handle_, &all);
  }
  return part;
}

template <class Part>
Part PhysicalDevice::features(VkStructureType type, const char* extension) const {
  Part part{.sType = type};
  VkPhysicalDeviceFeatures2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                .pNext = &part};
  if (has(extension)) instance_->GetPhysicalDeviceFeatures2(handle_, &all);
  return part;
}

DeviceInfo PhysicalDevice::info() const {
  const auto driver = properties<VkPhysicalDeviceDriverProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME);
  return {.name = properties_.deviceName,
          .driver = driver.driverName[0] != '\0'
                        ? text("{} {}", +driver.driverName, +driver.driverInfo)
                        : text("version {:#x}", properties_.driverVersion),
          .features = in_words(capabilities({}), timestamp_bits_ > 0)};
}

GpuKind PhysicalDevice::kind() const {
  switch (properties_.deviceType) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return GpuKind::discrete;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return GpuKind::integrated;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return GpuKind::software;
    default: return GpuKind::other;
  }
}

Capabilities PhysicalDevice::capabilities(const CapabilityMask& mask) const {
  VkPhysicalDeviceFeatures2 core{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  instance_->GetPhysicalDeviceFeatures2(handle_, &core);
  const VkPhysicalDeviceLimits& limits = properties_.limits;
  Capabilities offered{
      .max_invocations = at_most(
          std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0])),
      .max_groups =
          at_most(std::min(limits.maxComputeWorkGroupCount[0], limits.maxComputeWorkGroupCount[1])),
      .shared_bytes = at_most(limits.maxComputeSharedMemorySize),
      .subgroup_size = subgroup_size(mask.subgroup_size.value_or(kUsualSubgroupSize)),
      .float64 = core.features.shaderFloat64 == VK_TRUE,
      .max_bindings = at_most(limits.maxPerStageDescriptorStorageBuffers, kMostBindings),
      .max_binding_bytes =
          std::min<int64_t>(limits.maxStorageBufferRange, largest_allocation()) / 16 * 16,
      .max_buffer_bytes = largest_allocation(),
      // A tensor that starts on a cache line is read in fewer transactions.
      .offset_alignment = std::max(static_cast<int>(limits.minStorageBufferOffsetAlignment), 128),
      .compute_units = compute_units()};
  if (offered.subgroup_size > 0) {
    offered.matrices = matrices();
    // Others may give several invocations the same elements, as AMD's RDNA 3 does.
    offered.matrix_words =
        properties_.vendorID == kNvidia || properties_.vendorID == VK_VENDOR_ID_MESA;
    if (has_several_subgroup_sizes()) {
      const int subgroups = at_most(subgroup_sizes().maxComputeWorkgroupSubgroups, 1024);
      offered.max_invocations =
          std::min(offered.max_invocations, subgroups * offered.subgroup_size);
    }
  }
  return masked(std::move(offered), mask, Capabilities{});
}

int64_t PhysicalDevice::largest_allocation() const {
  const auto memory = properties<VkPhysicalDeviceMaintenance3Properties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
  return static_cast<int64_t>(
      std::min<VkDeviceSize>(memory.maxMemoryAllocationSize, std::numeric_limits<int64_t>::max()));
}

VkPhysicalDeviceSubgroupSizeControlProperties PhysicalDevice::subgroup_sizes() const {
  return properties<VkPhysicalDeviceSubgroupSizeControlProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES,
      VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
}

bool PhysicalDevice::has_several_subgroup_sizes() const {
  const auto sizes = subgroup_sizes();
  return sizes.minSubgroupSize != sizes.maxSubgroupSize;
}

/// The size nearest to `wanted` that can be relied on, or zero.
int PhysicalDevice::subgroup_size(int wanted) const {
  constexpr VkSubgroupFeatureFlags kNeeded = VK_SUBGROUP_FEATURE_BASIC_BIT |
                                             VK_SUBGROUP_FEATURE_ARITHMETIC_BIT |
                                             VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  const auto subgroups = properties<VkPhysicalDeviceSubgroupProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  const auto control = features<VkPhysicalDeviceSubgroupSizeControlFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
      VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  const auto sizes = subgroup_sizes();
  const bool can_pin = control.subgroupSizeControl == VK_TRUE &&
                       (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  if ((subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0 ||
      (subgroups.supportedOperations & kNeeded) != kNeeded ||
      control.computeFullSubgroups == VK_FALSE || (has_several_subgroup_sizes() && !can_pin)) {
    return 0;
  }
  return std::clamp(static_cast<int>(std::bit_floor(static_cast<unsigned>(wanted))),
                    at_most(sizes.minSubgroupSize), at_most(sizes.maxSubgroupSize));
}

std::vector<MatrixShape> PhysicalDevice::matrices() const {
  const auto matrix = features<VkPhysicalDeviceCooperativeMatrixFeaturesKHR>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
      VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
  const auto half = features<VkPhysicalDeviceShaderFloat16Int8Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES,
      VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME);
  const auto memory_model = features<VkPhysicalDeviceVulkanMemoryModelFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES,
      VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME);
  if (matrix.cooperativeMatrix == VK_FALSE || half.shaderFloat16 == VK_FALSE ||
      memory_model.vulkanMemoryModel == VK_FALSE) {
    return {};
  }

  const auto products = enumerate<VkCooperativeMatrixPropertiesKHR>(
      [&](auto... list) {
        instance_->GetPhysicalDeviceCooperativeMatrixPropertiesKHR(handle_, list...);
      },
      {.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  std::vector<MatrixShape> shapes;
  for (const auto& product : products) {
    if (!multiplies_f16_into_f32(product)) continue;
    shapes.push_back(
        {.m = at_most(product.MSize), .n = at_most(product.NSize), .k = at_most(product.KSize)});
  }
  std::ranges::stable_sort(shapes, std::greater(),
                           [](const MatrixShape& shape) { return shape.m * shape.n * shape.k; });
  return shapes;
}

int PhysicalDevice::compute_units() const {
  const auto nvidia = properties<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV,
      VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME);
  const auto amd = properties<VkPhysicalDeviceShaderCorePropertiesAMD>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD,
      VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME);
  const std::uint32_t stated =
      nvidia.shaderSMCount +
      (amd.shaderEngineCount * amd.shaderArraysPerEngineCount * amd.computeUnitsPerShaderArray);
  return stated > 0 ? at_most(stated) : estimated_compute_units(kind());
}

std::string PhysicalDevice::identity() const {
  return text("{} {} {} {}", properties_.vendorID, properties_.deviceID, properties_.driverVersion,
              join(properties_.pipelineCacheUUID));
}

VkDevice PhysicalDevice::open(const Capabilities& capabilities) const {
  std::vector<const char*> extensions;
  VkPhysicalDeviceFeatures2 features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  features.features.shaderFloat64 = capabilities.float64 ? VK_TRUE : VK_FALSE;
  const auto enable = [&](const char* extension, auto& its_features) {
    extensions.push_back(extension);
    chain(features, its_features);
  };

  VkPhysicalDeviceSubgroupSizeControlFeatures subgroups{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
      .subgroupSizeControl = has_several_subgroup_sizes() ? VK_TRUE : VK_FALSE,
      .computeFullSubgroups = VK_TRUE};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
      .cooperativeMatrix = VK_TRUE};
  VkPhysicalDeviceShaderFloat16Int8Features half{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES,
      .shaderFloat16 = VK_TRUE};
  VkPhysicalDeviceVulkanMemoryModelFeatures memory_model{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES,
      .vulkanMemoryModel = VK_TRUE};
  if (capabilities.subgroup_size > 0) {
    enable(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, subgroups);
  }
  if (!capabilities.matrices.empty()) {
    enable(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, matrix);
    enable(VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME, half);
    enable(VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME, memory_model);
  }
  // A device that has this one must be opened with it.
  if (has("VK_KHR_portability_subset")) extensions.push_back("VK_KHR_portability_subset");

  const float priority = 1;
  std::vector<VkDeviceQueueCreateInfo> queues;
  for (const std::uint32_t family : std::set{queue_family_, copy_family_}) {
    queues.push_back({.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                      .queueFamilyIndex = family,
                      .queueCount = 1,
                      .pQueuePriorities = &priority});
  }
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features,
                                .queueCreateInfoCount = count_of(queues),
                                .pQueueCreateInfos = queues.data(),
                                .enabledExtensionCount = count_of(extensions),
                                .ppEnabledExtensionNames = extensions.data()};
  VkDevice device = VK_NULL_HANDLE;
  check(instance_->CreateDevice(handle_, &info, nullptr, &device), "opening the device");
  return device;
}

}  // namespace tilewright::vulkan

#include "device/webgpu/context.h"

#include <algorithm>
#include <charconv>

#include "core/error.h"

namespace tilewright::webgpu {
namespace {

constexpr auto kSubgroups = static_cast<WGPUFeatureName>(WGPUNativeFeature_Subgroup);

/// WebGPU's default limits.
Capabilities guaranteed() {
  return {.language = Language::wgsl, .max_invocations = 256, .max_bindings = 8};
}

GpuKind kind_of(WGPUAdapterType type) {
  switch (type) {
    case WGPUAdapterType_DiscreteGPU: return GpuKind::discrete;
    case WGPUAdapterType_IntegratedGPU: return GpuKind::integrated;
    case WGPUAdapterType_CPU: return GpuKind::software;
    default: return GpuKind::other;
  }
}

/// WebGPU cannot pin a subgroup size, so subgroups are of use only where it never varies.
int fixed_subgroup_size(const WGPUAdapterInfo& info) {
  constexpr std::uint32_t kNvidia = 0x10de;
  const std::string_view name = view_of(info.device);
  if (info.vendorID == kNvidia || name.starts_with("Apple M")) return 32;
  if (!name.starts_with("llvmpipe")) return 0;

  // Its subgroup is one CPU vector, whose width ends its name: "llvmpipe (LLVM 20, 256 bits)".
  const std::string_view width = name.substr(name.rfind(", ") + 2);
  int bits = 0;
  std::from_chars(width.data(), width.data() + width.size(), bits);
  return bits / 32;
}

Capabilities capabilities_of(const WGPULimits& limits, GpuKind kind, int subgroup_size) {
  const auto at_most = [](std::uint32_t limit, std::uint32_t most = INT32_MAX) {
    return static_cast<int>(std::min(limit, most));
  };
  return {.language = Language::wgsl,
          .max_invocations =
              at_most(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
          .max_groups = at_most(limits.maxComputeWorkgroupsPerDimension),
          .shared_bytes = at_most(limits.maxComputeWorkgroupStorageSize),
          .subgroup_size = subgroup_size,
          .max_bindings = at_most(limits.maxStorageBuffersPerShaderStage, kMostBindings),
          .max_binding_bytes = static_cast<int64_t>(
              std::min(limits.maxStorageBufferBindingSize, limits.maxBufferSize) / 16 * 16),
          .shared_buffers = false,
          .compute_units = estimated_compute_units(kind)};
}

OwnedDevice open_device(const Offer& offer, const Capabilities& capabilities,
                        std::atomic<bool>& lost) {
  WGPULimits limits = offer.limits;
  limits.maxComputeInvocationsPerWorkgroup = capabilities.max_invocations;
  limits.maxComputeWorkgroupStorageSize = capabilities.shared_bytes;
  limits.maxStorageBuffersPerShaderStage = capabilities.max_bindings;
  limits.maxStorageBufferBindingSize = capabilities.max_binding_bytes;
  std::vector<WGPUFeatureName> features;
  if (offer.has_timer) features.push_back(WGPUFeatureName_TimestampQuery);
  if (capabilities.subgroup_size > 0) features.push_back(kSubgroups);
  WGPUDeviceDescriptor descriptor{.requiredFeatureCount = features.size(),
                                  .requiredFeatures = features.data(),
                                  .requiredLimits = &limits};
  keep_errors(descriptor, lost);

  // wgpu-native answers before it returns.
  struct Answer {
    OwnedDevice device;
    std::string message;
  } answer;
  const auto keep = [](WGPURequestDeviceStatus, WGPUDevice device, WGPUStringView message,
                       void* kept, void*) {
    *static_cast<Answer*>(kept) = {.device = OwnedDevice(device),
                                   .message = std::string(view_of(message))};
  };
  wgpu().AdapterRequestDevice(
      offer.adapter, &descriptor,
      {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = keep, .userdata1 = &answer});
  if (answer.device == nullptr) {
    fail(ErrorKind::no_device, "WebGPU could not open {}: {}", offer.info.name, answer.message);
  }
  return std::move(answer.device);
}

}  // namespace

Offer::Offer(std::shared_ptr<const OwnedInstance> its_instance, OwnedAdapter its_adapter)
    : instance(std::move(its_instance)),
      adapter(std::move(its_adapter)),
      has_timer(wgpu().AdapterHasFeature(adapter, WGPUFeatureName_TimestampQuery) != 0) {
  WGPUAdapterInfo about{};
  wgpu().AdapterGetInfo(adapter, &about);
  wgpu().AdapterGetLimits(adapter, &limits);
  kind = kind_of(about.adapterType);
  const bool has_subgroups = wgpu().AdapterHasFeature(adapter, kSubgroups) != 0;
  capabilities = capabilities_of(limits, kind, has_subgroups ? fixed_subgroup_size(about) : 0);
  info = {.name = std::string(view_of(about.device)),
          .driver = text("wgpu-native on {} {}", view_of(about.vendor), view_of(about.description)),
          .features = in_words(capabilities, has_timer)};
  wgpu().AdapterInfoFreeMembers(about);
}

Context::Context(std::shared_ptr<const Offer> its_offer, const CapabilityMask& mask)
    : offer(std::move(its_offer)),
      capabilities(masked(offer->capabilities, mask, guaranteed())),
      device(open_device(*offer, capabilities, lost)),
      queue(wgpu().DeviceGetQueue(device)) {}

Context::~Context() {
  if (!lost) return;
  queue.abandon();
  device.abandon();
}

OwnedBuffer Context::make_buffer(int64_t bytes, WGPUBufferUsage usage, bool mapped) const {
  const WGPUBufferDescriptor descriptor{.usage = usage,
                                        .size = static_cast<std::uint64_t>(bytes),
                                        .mappedAtCreation = static_cast<WGPUBool>(mapped)};
  if (descriptor.size > offer->limits.maxBufferSize) {
    fail(ErrorKind::out_of_memory,
         "a buffer of {} is needed, but this WebGPU device allows {}; try a smaller batch or input",
         Bytes{bytes}, Bytes{static_cast<int64_t>(offer->limits.maxBufferSize)});
  }
  OwnedBuffer buffer(wgpu().DeviceCreateBuffer(device, &descriptor));
  // wgpu-native reports some failures to allocate as invalid calls.
  check(text("allocating {}", Bytes{bytes}), ErrorKind::out_of_memory);
  return buffer;
}

}  // namespace tilewright::webgpu

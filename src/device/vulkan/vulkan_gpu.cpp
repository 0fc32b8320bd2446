// The Vulkan back end: its parts, put together.
#include "device/vulkan/vulkan_gpu.h"

#include "core/error.h"
#include "device/backend.h"
#include "device/background_compiler.h"
#include "device/vulkan/compiler.h"
#include "device/vulkan/matrix_layout.h"
#include "device/vulkan/queues.h"

namespace tilewright::vulkan {
namespace {

class VulkanGpu final : public Gpu {
 public:
  VulkanGpu(PhysicalDevice physical, DeviceInfo info, const GpuOptions& options,
            Borrowed borrowed = {})
      : info_(std::move(info)),
        context_(std::move(physical), options.mask, borrowed),
        compiler_(context_, options.cache_directory) {
    const auto [accumulators, b] = find_matrix_layouts(*this);
    context_.target.caps.matrix_layout = accumulators;
    context_.target.caps.b_layout = b;
    info_.features = in_words(context_.target.caps, context_.physical.timestamp_bits() > 0);
  }

  const DeviceInfo& info() const override { return info_; }
  const Target& target() const override { return context_.target; }

  std::shared_ptr<Buffer> allocate(int64_t bytes) override { return memory_.allocate(bytes); }

  std::shared_ptr<HostBuffer> allocate_host(int64_t bytes) override {
    return memory_.allocate_host(bytes);
  }

  void compile(std::vector<Shader> shaders, Cancellation cancellation, Compiled done) override {
    background_.start(std::move(shaders), std::move(cancellation), std::move(done));
  }

  std::shared_ptr<Recording> record(std::vector<Dispatch> dispatches, Timing timing) override {
    return std::make_shared<RecordedDispatches>(pools_, std::move(dispatches), timing);
  }

  void submit(Job job, Completed done) override { queues_.submit(std::move(job), std::move(done)); }

  void poll(std::chrono::microseconds patience) override {
    poll_both(queues_, background_, due_, patience);
  }

 private:
  DeviceInfo info_;
  Context context_;
  Compiler compiler_;
  Memory memory_{context_};
  Pools pools_{context_, context_.compute};
  Callbacks due_;
  BackgroundCompiler background_{[this](const Shader& shader) { return compiler_.compile(shader); },
                                 due_};
  Queues queues_{pools_, memory_, due_};
};

Adapter adapter_of(const PhysicalDevice& physical) {
  return {.info = physical.info(),
          .kind = physical.kind(),
          .open = [physical](DeviceInfo info, const GpuOptions& options) {
            return std::make_unique<VulkanGpu>(physical, std::move(info), options);
          }};
}

}  // namespace

std::unique_ptr<Gpu> adopt(const PhysicalDevice& physical, Borrowed borrowed,
                           const GpuOptions& options) {
  DeviceInfo info = physical.info();
  info.software = physical.kind() == GpuKind::software;
  return std::make_unique<VulkanGpu>(physical, std::move(info), options, borrowed);
}

}  // namespace tilewright::vulkan

namespace tilewright {

Survey survey_vulkan() {
  const auto instance = std::make_shared<const vulkan::Instance>();
  // The first instance is never destroyed, so that drivers stay loaded. One that was unloaded may
  // not load again once an EGL driver has brought in other versions of the libraries that they
  // share.
  [[maybe_unused]] static const auto* const kFirst = new auto(instance);
  const auto devices = vulkan::enumerate<VkPhysicalDevice>(
      [&](auto... list) { instance->EnumeratePhysicalDevices(instance->handle, list...); });
  if (devices.empty()) fail(ErrorKind::no_device, "it has no devices; {}", vulkan::kDriverRemedy);

  Survey survey;
  for (VkPhysicalDevice device : devices) {
    try {
      survey.adapters.push_back(vulkan::adapter_of({instance, device}));
    } catch (const Error& error) {
      survey.problems.emplace_back(error.what());
    }
  }
  return survey;
}

}  // namespace tilewright

// Buffers on the device and on the host.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/vulkan/context.h"

struct VmaAllocator_T;

namespace tilewright::vulkan {

/// Where a copy starts.
struct Address {
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
};

Address address_of(const Region& region);

class Memory : Resource {
 public:
  explicit Memory(const Context& context);
  ~Memory() override;

  std::shared_ptr<Buffer> allocate(int64_t bytes);
  std::shared_ptr<HostBuffer> allocate_host(int64_t bytes);

  /// Where the device finds `bytes`, if they lie inside one of the host buffers.
  std::optional<Address> find(std::span<const std::byte> bytes) const;

 private:
  class Allocation;
  struct DeviceAllocation;
  struct HostAllocation;
  friend Address address_of(const Region& region);

  VmaAllocator_T* allocator_ = nullptr;
  int64_t largest_;
  std::map<std::uintptr_t, const HostAllocation*> host_buffers_;  ///< By where they start.
};

/// Host buffers that transfers pass through, kept for the next transfer up to a total size.
class StagingPool {
 public:
  static constexpr int64_t kKeptBytes = int64_t{64} << 20;

  explicit StagingPool(Memory& memory) : memory_(memory) {}

  std::shared_ptr<HostBuffer> take(int64_t bytes);
  void give_back(std::shared_ptr<HostBuffer> buffer);

  int64_t bytes_in_use() const { return bytes_in_use_; }

 private:
  Memory& memory_;
  std::vector<std::shared_ptr<HostBuffer>> idle_;  ///< Oldest first.
  int64_t idle_bytes_ = 0;
  int64_t bytes_in_use_ = 0;
};

}  // namespace tilewright::vulkan

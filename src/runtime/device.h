// An open GPU, and what all of its sessions share.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "core/hash.h"
#include "device/gpu.h"
#include "tilewright/device.h"

namespace tilewright {

using Done = std::function<void(std::exception_ptr error)>;

/// A shader and, once it is compiled, its pipeline.
struct CachedShader {
  Shader shader;
  std::shared_ptr<Pipeline> pipeline = {};
};

/// Everything that touches the Gpu, or a session on it, happens under `lock`.
struct Device::State {
  explicit State(std::unique_ptr<Gpu> opened, int64_t memory_limit = INT64_MAX)
      : memory_limit_(memory_limit), gpu_(std::move(opened)) {}
  ~State();

  /// Throws in a forked child, which may not use the device.
  std::unique_lock<std::recursive_mutex> lock();
  Gpu& gpu() { return *gpu_; }

  /// Polls, unless another thread has the lock. False if one has it or waits for it: the lock is
  /// not fair, so the caller should then pause.
  bool try_poll(std::chrono::microseconds patience);

  // These may be dropped without the lock, but not after the device.
  std::shared_ptr<Buffer> allocate(int64_t bytes);
  std::shared_ptr<HostBuffer> allocate_host(int64_t bytes);

  void submit(Job job, Gpu::Completed done);

  /// The one entry for shaders with this text.
  std::shared_ptr<CachedShader> intern(Shader shader);

  int64_t bytes() const { return bytes_; }
  int64_t peak_bytes() const { return peak_bytes_; }

  /// Keyed by their owners. When memory runs out, each frees the buffers that no run is using.
  std::unordered_map<const void*, std::function<void()>> reclaimers;
  void reclaim() const;

 private:
  std::shared_ptr<Buffer> allocate_once(int64_t bytes);

  std::recursive_mutex mutex_;
  std::atomic<int> waiting_ = 0;  // For the mutex.
  int64_t memory_limit_;
  int64_t bytes_ = 0;
  int64_t peak_bytes_ = 0;
  std::unique_ptr<Gpu> gpu_;
  std::unordered_map<Hash, std::weak_ptr<CachedShader>> shaders_;
  std::size_t next_sweep_ = 0;  // The number of entries at which expired ones are removed.
};

}  // namespace tilewright

#include "device/vulkan/queue.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/parallel.h"

namespace tilewright::vulkan {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int64_t kStagingAlignment = 256;
constexpr std::size_t kMostIdle = 16;

/// Who copies the bytes of a transfer. The device does, if the caller's memory is a host buffer.
/// The host does, if it can reach the device's buffer. Otherwise both do, through a staging buffer.
struct Route {
  std::optional<Address> address = {};  ///< Where the device copies from or to.
  std::byte* mapped = nullptr;          ///< Where the host copies to or from.

  /// The memory that both touch, in a transfer of the caller's `host`.
  std::span<const std::byte> shared(std::span<const std::byte> host) const {
    return {mapped != nullptr ? mapped : host.data(), host.size()};
  }
};

}  // namespace

/// A job, and the objects that it borrows while it runs.
struct Queue::Submission {
  explicit Submission(Pools& pools)
      : prologue(pools),
        epilogue(pools),
        fence(pools.vk.make(pools.vk.CreateFence, pools.vk.DestroyFence,
                            {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO})) {}

  const RecordedDispatches* recording() const {
    return static_cast<const RecordedDispatches*>(job.recording.get());
  }
  Timing timing() const { return job.recording ? recording()->timing() : Timing::none; }

  CommandBuffer prologue;
  CommandBuffer epilogue;
  Owned<VkFence> fence;
  Owned<VkQueryPool> queries;
  std::uint32_t query_capacity = 0;

  Job job;
  Gpu::Completed done;
  std::exception_ptr error;  ///< Why it never started.
  Clock::time_point started;
  StagingPool<HostBuffer>::Loan staging;
  std::vector<Route> sources;       ///< For each upload.
  std::vector<Route> destinations;  ///< For each download.
};

Queue::Queue(Pools& pools, Memory& memory, Callbacks& due)
    : vk_(pools.vk), pools_(pools), memory_(memory), due_(due), staging_([&memory](int64_t bytes) {
        return memory.allocate_host(bytes);
      }) {}

Queue::~Queue() { vk_.QueueWaitIdle(pools_.queue.handle); }

void Queue::submit(Job job, Gpu::Completed done) {
  // Large inputs of runs in flight must not all be staged at once.
  while (staging_.overdrawn() && !job.uploads.empty()) {
    collect(std::chrono::seconds(1));
  }
  try {
    if (idle_.empty()) idle_.push_back(std::make_unique<Submission>(pools_));
  } catch (...) {
    const auto failure = [error = std::current_exception()]() -> std::vector<double> {
      std::rethrow_exception(error);
    };
    return due_.add(std::move(done), failure);
  }
  Submission& submission = *running_.emplace_back(std::move(idle_.back()));
  idle_.pop_back();
  submission.job = std::move(job);
  submission.done = std::move(done);
  try {
    find_routes(submission);
    hand_over(submission);
    start(submission);
  } catch (...) {
    submission.error = std::current_exception();
  }
}

/// Gives each transfer its route.
void Queue::find_routes(Submission& submission) {
  std::vector<std::pair<Route*, int64_t>> staged;  // With its offset in the staging buffer.
  int64_t bytes = 0;
  const auto find = [&](const auto& transfer, bool in_place, Route& route) {
    route = {.address = memory_.find(transfer.host)};
    if (route.address) return;
    if (std::byte* mapped = buffer_of(transfer.device).mapped; mapped != nullptr && in_place) {
      route.mapped = mapped + transfer.device.offset;
    } else {
      staged.emplace_back(&route, bytes);
      bytes += aligned(std::ssize(transfer.host), kStagingAlignment);
    }
  };

  // The host's copies are out of the queue's order. So it writes a device buffer only if no earlier
  // job may be using it, and reads one only if no later job may overwrite it.
  const Job& job = submission.job;
  submission.sources.resize(job.uploads.size());
  submission.destinations.resize(job.downloads.size());
  for (std::size_t i = 0; const auto& upload : job.uploads)
    find(upload, job.independent || running_.size() == 1, submission.sources[i++]);
  for (std::size_t i = 0; const auto& download : job.downloads)
    find(download, job.independent && buffer_of(download.device).is_cached,
         submission.destinations[i++]);
  if (bytes == 0) return;

  submission.staging = staging_.take(bytes);
  for (const auto& [route, offset] : staged) {
    const std::span<std::byte> rest = submission.staging.buffer->bytes.subspan(offset);
    *route = {.address = memory_.find(rest), .mapped = rest.data()};
  }
}

/// Does the host's part of the transfers that comes before the device's.
void Queue::hand_over(const Submission& submission) const {
  for (std::size_t i = 0; const auto& [device, host] : submission.job.uploads) {
    const Route& route = submission.sources[i++];
    if (route.mapped != nullptr) copy_bytes(host, route.mapped);
    memory_.flush(route.shared(host));
  }
  // The caller may have changed an earlier output that lay there. Changes that stayed in the host's
  // cache could be written back over the new one.
  for (std::size_t i = 0; const auto& [device, host] : submission.job.downloads)
    memory_.flush(submission.destinations[i++].shared(host));
}

void Queue::start(Submission& submission) {
  std::array<VkCommandBuffer, 3> commands{};
  std::uint32_t count = 0;
  if (!submission.job.uploads.empty() || submission.timing() != Timing::none) {
    write_prologue(submission);
    commands.at(count++) = submission.prologue;
  }
  if (submission.job.recording && submission.timing() != Timing::each) {
    commands.at(count++) = submission.recording()->commands();
  }
  write_epilogue(submission);
  commands.at(count++) = submission.epilogue;

  VkFence fence = submission.fence;
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = count,
                          .pCommandBuffers = commands.data()};
  check(vk_.ResetFences(vk_.device, 1, &fence), "starting a run");
  check(vk_.QueueSubmit(pools_.queue.handle, 1, &info, fence), "starting a run");
  submission.started = Clock::now();
}

/// A barrier may name only the pipeline stages that its queue supports.
Access Queue::any_work() const {
  return pools_.queue.family == vk_.compute.family ? kShaders | kCopies : kCopies;
}

/// Timestamp queries belong to the submission, because one recording may be in several at once.
void Queue::write_prologue(Submission& submission) {
  const CommandBuffer& commands = submission.prologue;
  commands.begin(VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
  for (std::size_t i = 0; i < submission.sources.size(); ++i) {
    const auto& [device, host] = submission.job.uploads[i];
    if (const auto& from = submission.sources[i].address)
      commands.copy(*from, address_of(device), host.size());
  }
  if (!submission.sources.empty()) commands.barrier(kCopyWrites, any_work());

  if (submission.timing() != Timing::none) {
    const std::uint32_t timestamps = submission.recording()->timestamps();
    if (submission.query_capacity < timestamps) {
      submission.queries = vk_.make(vk_.CreateQueryPool, vk_.DestroyQueryPool,
                                    {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = timestamps});
      submission.query_capacity = timestamps;
    }
    vk_.CmdResetQueryPool(commands, submission.queries, 0, timestamps);
    commands.timestamp(submission.queries, 0);
  }
  if (submission.timing() == Timing::each) {
    submission.recording()->encode(commands, submission.queries);
  }
  commands.end();
}

/// The commands end with a barrier that makes all writes visible, so the next job needs none.
void Queue::write_epilogue(const Submission& submission) {
  const CommandBuffer& commands = submission.epilogue;
  commands.begin(VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
  if (submission.timing() == Timing::whole) commands.timestamp(submission.queries, 1);
  if (submission.job.recording) commands.barrier(kShaderWrites, any_work());
  Access read_by_host = kCopyWrites;
  for (std::size_t i = 0; i < submission.destinations.size(); ++i) {
    const auto& [device, host] = submission.job.downloads[i];
    if (const auto& to = submission.destinations[i].address) {
      commands.copy(address_of(device), *to, host.size());
    } else {
      read_by_host = kShaderWrites | kCopyWrites;
    }
  }
  if (!submission.destinations.empty()) commands.barrier(read_by_host, any_work() | kHostReads);
  commands.end();
}

/// VK_TIMEOUT if it is still running.
VkResult Queue::wait(const Submission& submission, std::chrono::microseconds patience) const {
  if (submission.error) return VK_SUCCESS;
  VkFence fence = submission.fence;
  const Clock::time_point deadline = Clock::now() + patience;

  // A software device needs the core that spinning would take.
  const bool spins = vk_.physical.kind() != GpuKind::software;
  const Clock::time_point stop = std::min(deadline, submission.started + kSpinTime);
  VkResult status = vk_.GetFenceStatus(vk_.device, fence);
  while (status == VK_NOT_READY && spins && Clock::now() < stop) {
    status = vk_.GetFenceStatus(vk_.device, fence);
  }
  if (status != VK_NOT_READY) return status;
  const std::chrono::nanoseconds left = deadline - Clock::now();
  if (left.count() <= 0) return VK_TIMEOUT;
  return vk_.WaitForFences(vk_.device, 1, &fence, VK_TRUE, left.count());
}

void Queue::collect(std::chrono::microseconds patience) {
  for (; busy(); patience = {}) {
    const VkResult status = wait(*running_.front(), patience);
    if (status == VK_TIMEOUT) return;
    std::unique_ptr<Submission> submission = std::move(running_.front());
    running_.pop_front();
    finish(*submission, status);
    if (status == VK_SUCCESS && idle_.size() < kMostIdle) idle_.push_back(std::move(submission));
  }
}

std::vector<double> Queue::times_of(const Submission& submission) const {
  if (submission.timing() == Timing::none) return {};
  std::vector<std::uint64_t> ticks(submission.recording()->timestamps());
  check(vk_.GetQueryPoolResults(vk_.device, submission.queries, 0, count_of(ticks),
                                std::span(ticks).size_bytes(), ticks.data(), sizeof ticks[0],
                                VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "reading its timer");
  const std::uint64_t valid = ~std::uint64_t{0} >> (64 - vk_.physical.timestamp_bits());
  std::vector<double> times;
  for (std::size_t i = 1; i < ticks.size(); ++i) {
    times.push_back(static_cast<double>((ticks[i] - ticks[i - 1]) & valid) *
                    vk_.physical.milliseconds_per_tick());
  }
  return times;
}

/// Completes the downloads, and returns the times.
std::vector<double> Queue::results_of(const Submission& submission, VkResult status) const {
  if (submission.error) std::rethrow_exception(submission.error);
  check(status, "running");
  for (std::size_t i = 0; i < submission.job.downloads.size(); ++i) {
    const std::span<std::byte> host = submission.job.downloads[i].host;
    const Route& route = submission.destinations[i];
    memory_.invalidate(route.shared(host));
    if (route.mapped != nullptr) copy_bytes({route.mapped, host.size()}, host.data());
  }
  return times_of(submission);
}

void Queue::finish(Submission& submission, VkResult status) {
  due_.add(std::exchange(submission.done, nullptr), [&] { return results_of(submission, status); });
  staging_.give_back(std::exchange(submission.staging, {}));
  submission.job = {};
  submission.error = nullptr;
}

}  // namespace tilewright::vulkan

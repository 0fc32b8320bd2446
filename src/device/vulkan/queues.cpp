#include "device/vulkan/queues.h"

#include <algorithm>
#include <utility>

namespace tilewright::vulkan {
namespace {

using Times = std::vector<double>;

/// Less is copied in the time that another submission takes.
constexpr std::size_t kLeastBytesAside = 512 << 10;

/// While both queues are busy, they are looked at in turn.
constexpr std::chrono::microseconds kTurn{50};

}  // namespace

Queues::Queues(Pools& pools, Memory& memory, Callbacks& due)
    : copy_pools_(pools.vk, pools.vk.copies),
      compute_(pools, memory, due),
      copies_(copy_pools_, memory, due) {}

template <class Byte>
bool Queues::go_aside(const Job& job, const std::vector<Transfer<Byte>>& transfers) const {
  std::size_t bytes = 0;
  for (const Transfer<Byte>& transfer : transfers) bytes += transfer.host.size();
  // One queue overlaps nothing. A software device loses nothing either, and so tests this path.
  const Context& vk = copy_pools_.vk;
  const bool pays =
      vk.copies.family != vk.compute.family || vk.physical.kind() == GpuKind::software;
  return pays && job.independent && job.recording && bytes >= kLeastBytesAside && busy();
}

void Queues::submit(Job job, Gpu::Completed done) {
  if (!go_aside(job, job.uploads)) return compute(std::move(job), std::move(done));
  Job first{.uploads = std::exchange(job.uploads, {})};
  copies_.submit(std::move(first),
                 [this, job, done](const std::exception_ptr& error, const Times&) {
                   error ? done(error, {}) : compute(job, done);
                 });
}

void Queues::compute(Job job, Gpu::Completed done) {
  if (!go_aside(job, job.downloads)) return compute_.submit(std::move(job), std::move(done));
  const Job last{.downloads = std::exchange(job.downloads, {})};
  compute_.submit(std::move(job),
                  [this, last, done](const std::exception_ptr& error, const Times& times) {
                    if (error) return done(error, {});
                    copies_.submit(last, [done, times](const std::exception_ptr& failure,
                                                       const Times&) { done(failure, times); });
                  });
}

void Queues::collect(std::chrono::microseconds patience) {
  if (!copies_.busy()) return compute_.collect(patience);
  copies_.collect(compute_.busy() ? std::min(patience, kTurn) : patience);
  compute_.collect({});
}

}  // namespace tilewright::vulkan

#include "device/webgpu/queue.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "core/error.h"
#include "core/parallel.h"

namespace tilewright::webgpu {
namespace {

using Clock = std::chrono::steady_clock;

/// wgpu-native cannot wait for a limited time, so a wait polls, with sleeps of this length.
constexpr std::chrono::microseconds kNap{100};

/// WebGPU copies whole words.
template <class Byte>
int64_t staged_bytes(const Transfer<Byte>& transfer) {
  return aligned(std::ssize(transfer.host), 4);
}

template <class Byte>
int64_t staged_bytes(const std::vector<Transfer<Byte>>& transfers) {
  int64_t bytes = 0;
  for (const Transfer<Byte>& transfer : transfers) bytes += staged_bytes(transfer);
  return bytes;
}

}  // namespace

Queue::Queue(const Context& context, Callbacks& due)
    : context_(context),
      due_(due),
      uploads_([&context](int64_t bytes) {
        return std::make_shared<OwnedBuffer>(context.make_buffer(
            bytes, WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc, /*mapped=*/true));
      }),
      downloads_([&context](int64_t bytes) {
        return std::make_shared<OwnedBuffer>(
            context.make_buffer(bytes, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst));
      }) {}

Queue::~Queue() {
  if (busy() && !context_.lost) wgpu().DevicePoll(context_.device, /*wait=*/1, nullptr);
}

void Queue::submit(Job job, Gpu::Completed done) {
  // Large inputs of runs in flight must not all be staged at once.
  while (uploads_.overdrawn() && !job.uploads.empty()) collect(std::chrono::seconds(1));
  running_.push_back({.job = std::move(job), .done = std::move(done)});
  try {
    start(running_.back());
  } catch (...) {
    running_.back().error = std::current_exception();
  }
}

void Queue::start(Submission& submission) {
  if (context_.lost) return;
  std::vector<OwnedCommands> owned;
  if (!submission.job.uploads.empty()) owned.push_back(encode_uploads(submission));
  if (submission.job.recording) owned.push_back(submission.recording()->encode());
  if (!submission.job.downloads.empty() || submission.tick_count() > 0) {
    owned.push_back(encode_downloads(submission));
  }
  const std::vector<WGPUCommandBuffer> commands(owned.begin(), owned.end());
  wgpu().QueueSubmit(context_.queue, commands.size(), commands.data());
  submission.started = Clock::now();
  await(submission);
}

OwnedCommands Queue::encode_uploads(Submission& submission) {
  const int64_t bytes = staged_bytes(submission.job.uploads);
  submission.uploads = uploads_.take(bytes);
  WGPUBuffer staging = *submission.uploads.buffer;
  auto* mapped = static_cast<std::byte*>(wgpu().BufferGetMappedRange(staging, 0, bytes));
  const Encoder encoder(context_);
  for (int64_t at = 0; const auto& upload : submission.job.uploads) {
    copy_bytes(upload.host, mapped + at);
    wgpu().CommandEncoderCopyBufferToBuffer(encoder, staging, at, handle_of(upload.device),
                                            upload.device.offset, staged_bytes(upload));
    at += staged_bytes(upload);
  }
  wgpu().BufferUnmap(staging);
  return encoder.finish();
}

OwnedCommands Queue::encode_downloads(Submission& submission) {
  int64_t at = int64_t{8} * submission.tick_count();
  submission.downloads = downloads_.take(at + staged_bytes(submission.job.downloads));
  WGPUBuffer staging = *submission.downloads.buffer;
  const Encoder encoder(context_);
  if (at > 0) {
    wgpu().CommandEncoderCopyBufferToBuffer(encoder, submission.recording()->ticks(), 0, staging, 0,
                                            at);
  }
  for (const auto& download : submission.job.downloads) {
    wgpu().CommandEncoderCopyBufferToBuffer(encoder, handle_of(download.device),
                                            download.device.offset, staging, at,
                                            staged_bytes(download));
    at += staged_bytes(download);
  }
  return encoder.finish();
}

/// A job is over when the device has done it and its staging buffers are mapped again.
void Queue::await(Submission& submission) const {
  static constexpr auto kArrive = [](void* waiting, bool succeeded) {
    static_cast<Submission*>(waiting)->awaited -= 1;
    static_cast<Submission*>(waiting)->lost |= !succeeded;
  };
  const auto map = [&](const Pool::Loan& loan, WGPUMapMode mode) {
    if (!loan.buffer) return;
    const auto mapped = [](WGPUMapAsyncStatus status, WGPUStringView, void* waiting, void*) {
      kArrive(waiting, status == WGPUMapAsyncStatus_Success);
    };
    submission.awaited += 1;
    wgpu().BufferMapAsync(*loan.buffer, mode, 0, loan.bytes,
                          {.mode = WGPUCallbackMode_AllowProcessEvents,
                           .callback = mapped,
                           .userdata1 = &submission});
  };
  map(submission.uploads, WGPUMapMode_Write);
  map(submission.downloads, WGPUMapMode_Read);

  const auto done = [](WGPUQueueWorkDoneStatus status, void* waiting, void*) {
    kArrive(waiting, status == WGPUQueueWorkDoneStatus_Success);
  };
  submission.awaited += 1;
  wgpu().QueueOnSubmittedWorkDone(
      context_.queue,
      {.mode = WGPUCallbackMode_AllowProcessEvents, .callback = done, .userdata1 = &submission});
}

void Queue::collect(std::chrono::microseconds patience) {
  if (!busy()) return;
  const Clock::time_point deadline = Clock::now() + patience;
  const bool spins = context_.offer->facts.kind != GpuKind::software;
  const auto is_over = [&] { return running_.front().awaited == 0 || context_.lost; };
  while (!context_.lost) {
    wgpu().DevicePoll(context_.device, /*wait=*/0, nullptr);
    const Clock::time_point now = Clock::now();
    if (is_over() || now >= deadline) break;
    if (!spins || now > running_.front().started + kSpinTime) std::this_thread::sleep_for(kNap);
  }
  for (; busy() && is_over(); running_.pop_front()) finish(running_.front());
}

/// Completes the downloads, and returns the times.
std::vector<double> Queue::results_of(const Submission& submission) const {
  if (submission.error) std::rethrow_exception(submission.error);
  check("running");
  if (submission.lost || context_.lost) {
    fail(ErrorKind::device_lost, "the WebGPU device was lost while running; open it again");
  }
  if (!submission.downloads.buffer) return {};

  const auto* mapped = static_cast<const std::byte*>(wgpu().BufferGetConstMappedRange(
      *submission.downloads.buffer, 0, submission.downloads.bytes));
  std::vector<double> times(submission.tick_count() / 2);
  for (double& time : times) {
    std::array<int64_t, 2> ticks{};
    std::memcpy(ticks.data(), mapped, sizeof ticks);
    mapped += sizeof ticks;
    time = static_cast<double>(std::max<int64_t>(ticks[1] - ticks[0], 0)) * 1e-6 *
           wgpu().QueueGetTimestampPeriod(context_.queue);
  }
  for (const auto& download : submission.job.downloads) {
    copy_bytes({mapped, download.host.size()}, download.host.data());
    mapped += staged_bytes(download);
  }
  wgpu().BufferUnmap(*submission.downloads.buffer);
  return times;
}

void Queue::finish(Submission& submission) {
  bool succeeded = false;
  due_.add(std::move(submission.done), [&] {
    std::vector<double> times = results_of(submission);
    succeeded = true;
    return times;
  });
  // After a failure there is no telling whether they are mapped.
  if (!succeeded) submission.uploads.buffer = submission.downloads.buffer = nullptr;
  uploads_.give_back(std::move(submission.uploads));
  downloads_.give_back(std::move(submission.downloads));
}

}  // namespace tilewright::webgpu

// The calls that wait. They wrap those that call back, and a browser has none of them.
#include "api/blocking.h"

#include <algorithm>
#include <future>
#include <optional>
#include <utility>

#include "core/parallel.h"
#include "runtime/generation/conversation.h"
#include "runtime/run.h"
#include "runtime/spare_rows.h"
#include "runtime/tensor.h"
#include "tilewright/interrupt.h"

namespace tilewright {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

/// A check may be slow: Python's has to take the interpreter's lock.
constexpr std::chrono::milliseconds kInterruptCheckInterval{50};

thread_local InterruptScope::State* innermost_scope = nullptr;

/// How long to hold the device's lock for one poll, or to sleep while another thread has it. It
/// grows with the time waited: short slices suit short runs, and long ones spare the processor.
microseconds time_slice(Clock::duration waited) {
  return std::clamp(std::chrono::duration_cast<microseconds>(waited) / 16, microseconds(20),
                    microseconds(500));
}

/// Calls this thread's interrupt check if it is due, and returns what that throws.
std::exception_ptr pending_interrupt() try {
  InterruptScope::State* scope = innermost_scope;
  if (scope != nullptr && Clock::now() - scope->checked >= kInterruptCheckInterval) {
    scope->check();
    scope->checked = Clock::now();
  }
  return nullptr;
} catch (...) {
  return std::current_exception();
}

/// Calls `start` with a Completion, and polls until that has been called, by whichever thread. An
/// interrupt calls `cancel` and is thrown only then, as the work may read the caller's memory.
template <class Result, class Start>
Result wait_for(
    Device::State& device, const Start& start, const std::function<void()>& cancel = [] {}) {
  const auto promise = std::make_shared<std::promise<Result>>();
  std::future<Result> result = promise->get_future();
  start([promise](const std::exception_ptr& error, Result value) {
    error ? promise->set_exception(error) : promise->set_value(std::move(value));
  });
  const Clock::time_point started = Clock::now();
  std::exception_ptr interrupt;
  for (microseconds pause{}; result.wait_for(pause) != std::future_status::ready;) {
    if (!interrupt) {
      interrupt = pending_interrupt();
      if (interrupt) cancel();
    }
    const microseconds slice = time_slice(Clock::now() - started);
    pause = device.try_poll(slice) ? microseconds() : slice;
  }
  if (interrupt) std::rethrow_exception(interrupt);
  return result.get();
}

/// The same for a session's work, which `start` also gives a Cancellation.
template <class Result, class Start>
Result wait_for(Session::State& session, const Start& start) {
  const Cancellation cancellation;
  const auto cancel = [&] {
    cancellation.request();
    const auto held = session.device->lock();
    session.program.retry_waiting();
  };
  return wait_for<Result>(*session.device, [&](auto done) { start(cancellation, done); }, cancel);
}

}  // namespace

InterruptScope::InterruptScope(std::function<void()> check)
    : state_{std::move(check), Clock::now()}, outer_(std::exchange(innermost_scope, &state_)) {}

InterruptScope::~InterruptScope() { innermost_scope = outer_; }

Tensors Session::run(const Tensors& inputs, const RunOptions& options) const {
  const auto start = [&](const Cancellation& cancellation, auto done) {
    start_run(state_, inputs, options, Timing::whole, cancellation, done);
  };
  return wait_for<Outcome>(*state_, start).outputs;
}

std::future<Tensors> Session::run_async(Tensors inputs, RunOptions options) const {
  return std::async(std::launch::async,
                    [session = *this, inputs = std::move(inputs), options = std::move(options)] {
                      return session.run(inputs, options);
                    });
}

void Session::prepare(const Shapes& shapes) const {
  wait_for<bool>(*state_, [&](const Cancellation& cancellation, auto done) {
    start_prepare(state_, shapes, cancellation,
                  [done](const std::exception_ptr& error) { done(error, true); });
  });
}

std::vector<KernelTime> Session::profile(const Tensors& inputs) const {
  return wait_for<std::vector<KernelTime>>(*state_,
                                           [&](const Cancellation& cancellation, auto done) {
                                             start_profile(state_, inputs, cancellation, done);
                                           });
}

int64_t Generator::next(std::span<const int64_t> prompt, const GenerateOptions& options) {
  return wait_for<int64_t>(*state_->session, [&](const Cancellation& cancellation, auto done) {
    start_next_token(state_, prompt, options, cancellation, done);
  });
}

std::vector<int64_t> Generator::generate(std::span<const int64_t> prompt,
                                         const GenerateOptions& options,
                                         const std::function<bool(int64_t)>& on_token) {
  if (options.max_tokens < 1)
    fail(ErrorKind::invalid_input, "max_tokens must be 1 or more, but is {}", options.max_tokens);
  std::vector<int64_t> tokens;
  while (std::ssize(tokens) < options.max_tokens) {
    const int64_t token = tokens.emplace_back(next(std::exchange(prompt, {}), options));
    if ((on_token && !on_token(token)) || options.stop_tokens.contains(token)) break;
  }
  return tokens;
}

void Tensor::copy_to(std::span<std::byte> destination) const {
  const Tensor checked = borrow(dtype(), shape(), destination);
  copy_bytes(to_host().bytes(), checked.bytes().data());
}

Tensor Device::upload(const Tensor& tensor) const {
  if (tensor.size() == 0 || (tensor.on_device() && tensor.state().device == state_)) return tensor;
  const Tensor source = tensor.to_host();
  const int64_t bytes = binding_bytes(std::ssize(source.bytes()));
  Region region{.bytes = bytes};
  wait_for<std::vector<double>>(*state_, [&](auto done) {
    const auto held = state_->lock();
    region.buffer = state_->allocate(bytes);
    state_->submit({.uploads = {{region, source.bytes()}}, .independent = true}, done);
  });
  return tensor_from({.dtype = source.dtype(),
                      .shape = source.shape(),
                      .device = state_,
                      .owner = std::make_shared<char>(),
                      .region = region,
                      .is_upload = true});
}

Tensor without_spare_rows(const Tensor& tensor) {
  const Tensor::State& state = tensor.state();
  if (!state.spare) return tensor;
  if (const auto held = state.device->lock(); state.dense) return *state.dense;
  const auto copy = wait_for<std::optional<Tensor>>(
      *state.device, [&](auto done) { start_dense_copy(tensor, {}, done); });
  const auto held = state.device->lock();
  if (!state.dense) state.dense = copy;  // Another thread may have been quicker.
  return state.dense.value_or(tensor);
}

Tensor Tensor::to_host() const {
  if (!on_device()) return *this;
  return wait_for<std::optional<Tensor>>(*state_->device, [&](auto done) { to_host(done); })
      .value_or(*this);
}

}  // namespace tilewright

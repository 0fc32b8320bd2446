#include "runtime/run_inputs.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "runtime/spare_rows.h"
#include "runtime/tensor.h"

namespace tilewright {

/// The copies that one `fit` waits for. Until it has started them all, it counts itself as one.
struct RunInputs::Copying {
  Cancellation cancellation;
  Completion<std::vector<std::size_t>> done;
  int left = 1;
  std::exception_ptr error = {};
  std::vector<std::size_t> replaced = {};

  void end_one(const std::exception_ptr& its_error) {
    if (its_error) error = its_error;
    if (--left == 0) std::exchange(done, nullptr)(error, std::move(replaced));
  }
};

RunInputs::RunInputs(std::shared_ptr<Session::State> session, std::vector<Tensor> tensors)
    : session_(std::move(session)), tensors_(std::move(tensors)) {
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    if (!tensors_[i].on_device() || tensors_[i].state().device == session_->device) continue;
    fail(ErrorKind::invalid_input, "input \"{}\" is on another device",
         session_->program.model().inputs()[i].name);
  }
}

/// Whether no other input is in the same buffer. A dispatch may not read one that it writes.
bool RunInputs::has_own_buffer(const Tensor& input) {
  const auto buffer = [](const Tensor& tensor) -> const Buffer* {
    return tensor.state().region.buffer.get();
  };
  if (buffers_.empty()) {
    buffers_.resize(tensors_.size());
    std::ranges::transform(tensors_, buffers_.begin(), buffer);
    std::ranges::sort(buffers_);
  }
  const auto next = std::ranges::lower_bound(buffers_, buffer(input)) + 1;
  return next == buffers_.end() || *next != buffer(input);
}

std::vector<Leave> RunInputs::leaves() {
  std::vector<Leave> leaves(tensors_.size());
  std::ranges::transform(tensors_, leaves.begin(), [&](const Tensor& input) {
    const Tensor::State& state = input.state();
    return state.is_donated && has_own_buffer(input) ? Leave::overwrite
           : state.is_result                         ? Leave::extend
                                                     : Leave::none;
  });
  return leaves;
}

void RunInputs::fit(const BoundStage& stage, const std::vector<int64_t>& symbols,
                    const Cancellation& cancellation, Completion<std::vector<std::size_t>> done) {
  caches_ = stage.caches;
  cache_rows_ = stage.cache_rows.values(symbols);
  presents_.assign(caches_.size(), std::nullopt);
  const auto is_full = [&](const InPlaceCache& cache) { return cache.grows && !has_room(cache); };
  const bool is_any_full = std::ranges::any_of(caches_, is_full);
  std::vector<std::size_t> to_pack;
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    if (tensors_[i].state().spare && stage.reads.contains(stage.arguments[i].hash()))
      to_pack.push_back(i);
  }
  // The buffers that the caches have outgrown are of no more use.
  if (!caches_.empty() && !is_any_full && session_->copier) session_->copier->buffers.drop_idle();
  if (!is_any_full && to_pack.empty()) return done(nullptr, {});

  // Other runs may start while this one waits for copies, so it takes its spare rows at once.
  const auto copying = std::make_shared<Copying>(Copying{cancellation, std::move(done)});
  for (const InPlaceCache& cache : caches_) {
    if (is_full(cache)) {
      start_making_room(cache, copying);
    } else {
      present(cache);
    }
  }
  for (const std::size_t i : to_pack)
    start_dense_copy(tensors_[i], cancellation, replace(i, copying));
  copying->end_one(nullptr);
}

void RunInputs::start_making_room(const InPlaceCache& cache,
                                  const std::shared_ptr<Copying>& copying) {
  if (!session_->copier) session_->copier = open_copier(session_);
  // A long prompt outgrows its buffers in every run, and has left smaller ones idle.
  const SpareRows* spare = tensors_[cache.input].state().spare.get();
  if (spare != nullptr && spare->capacity < capacity_of(cache))
    session_->copier->buffers.drop_idle();
  start_roomy_copy(session_->copier, tensors_[cache.input], cache.update.axis, capacity_of(cache),
                   copying->cancellation, replace(cache.input, copying));
}

Completion<std::optional<Tensor>> RunInputs::replace(std::size_t i,
                                                     const std::shared_ptr<Copying>& copying) {
  ++copying->left;
  return [self = shared_from_this(), i, copying](const std::exception_ptr& error,
                                                 const std::optional<Tensor>& copy) {
    if (copy) {
      self->tensors_[i] = *copy;
      self->buffers_.clear();
      copying->replaced.push_back(i);
    }
    copying->end_one(error);
  };
}

/// Whether the past of a cache has the spare rows for its present, and they are free.
bool RunInputs::has_room(const InPlaceCache& cache) {
  const Tensor& past = tensors_[cache.input];
  return can_extend(past, cache.update.axis, capacity_of(cache)) && has_own_buffer(past);
}

const Tensor& RunInputs::present(const InPlaceCache& cache) {
  std::optional<Tensor>& present = presents_[number_of(cache)];
  if (present) return *present;
  const Tensor& past = tensors_[cache.input];
  if (cache.grows) {
    ensure(has_room(cache), "a cache has room, or has been copied");
    return present.emplace(extended(past, rows_of(cache)));
  }
  Tensor::State state = past.state();
  state.is_donated = false;
  return present.emplace(tensor_from(std::move(state)));
}

}  // namespace tilewright

// The inputs of one run, and the caches among them that it writes in place.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/session.h"

namespace tilewright {

class RunInputs : public std::enable_shared_from_this<RunInputs> {
 public:
  /// Throws if a tensor is on another device than the session's.
  RunInputs(std::shared_ptr<Session::State> session, std::vector<Tensor> tensors);

  const std::vector<Tensor>& tensors() const { return tensors_; }

  /// What the run may do to each.
  std::vector<Leave> leaves();

  /// Copies the caches that have no room for their new rows, and the views that `stage` reads as
  /// dense tensors. `done` gets the positions of the inputs that copies have replaced.
  void fit(const BoundStage& stage, const std::vector<int64_t>& symbols,
           const Cancellation& cancellation, Completion<std::vector<std::size_t>> done);

  /// The output of a cache of the stage that was fitted last. If the cache grows, the first call
  /// takes the spare rows of its past.
  const Tensor& present(const InPlaceCache& cache);
  void drop_presents() { presents_.clear(); }

 private:
  struct Copying;

  bool has_own_buffer(const Tensor& input);
  bool has_room(const InPlaceCache& cache);
  void start_making_room(const InPlaceCache& cache, const std::shared_ptr<Copying>& copying);
  Completion<std::optional<Tensor>> replace(std::size_t i, const std::shared_ptr<Copying>& copying);

  std::size_t number_of(const InPlaceCache& cache) const { return &cache - caches_.data(); }
  int64_t capacity_of(const InPlaceCache& cache) const { return cache_rows_[2 * number_of(cache)]; }
  int64_t rows_of(const InPlaceCache& cache) const { return cache_rows_[2 * number_of(cache) + 1]; }

  std::shared_ptr<Session::State> session_;
  std::vector<Tensor> tensors_;
  std::vector<const Buffer*> buffers_;  // Sorted, once they are needed.

  // Of the stage that was fitted last.
  std::span<const InPlaceCache> caches_;
  std::vector<int64_t> cache_rows_;  // See BoundStage::cache_rows.
  std::vector<std::optional<Tensor>> presents_;
};

}  // namespace tilewright

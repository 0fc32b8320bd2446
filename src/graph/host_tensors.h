// Computing whole tensors on the host, for the little that a device cannot. host_values.h finds
// single elements and keeps them symbolic; this is much quicker, and needs a number for
// every size.
#pragma once

#include <functional>
#include <unordered_map>
#include <utility>

#include "graph/host_values.h"

namespace tilewright {

class HostTensors {
 public:
  using SizeOf = std::function<int64_t(const Dim&)>;

  /// By default, the sizes are guarded to keep their present values.
  explicit HostTensors(const ReadBack& read_back, SizeOf size_of = &Dim::fixed)
      : read_back_(read_back), size_of_(std::move(size_of)) {}

  /// A contraction or segments as the reduce that gives the same. Anything else is unchanged.
  static Value as_reduce(const Value& x);

  /// Whether `x` can be computed in reasonable time, given that its inputs can.
  static bool is_feasible(const Value& x);

  /// Makes the elements of the input `x` known.
  void give(const Value& x, Value constant) { done_[x.hash()] = std::move(constant); }

  /// A constant with the elements of `x`, which depends only on constants, on sizes, and on what
  /// has been given or read back.
  const Value& operator()(const Value& x);

 private:
  Value compute(const Value& x) const;

  const ReadBack& read_back_;
  SizeOf size_of_;
  std::unordered_map<Hash, Value> done_;
};

}  // namespace tilewright

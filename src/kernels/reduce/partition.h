// Reducing values across some of the invocations of a workgroup.
#pragma once

#include <optional>

#include "graph/value.h"
#include "shader/kernel.h"

namespace tilewright {

/// Divides a workgroup into parts of `size` invocations whose local ids are `stride` apart. Both
/// are powers of 2.
class Partition {
 public:
  Partition(Kernel& kernel, int size, int stride) : k_(kernel), size_(size), stride_(stride) {}

  int size() const { return size_; }

  /// This invocation's place in its part.
  Expr rank() const { return k_.local_id() / stride_ % size_; }

  /// Which of the workgroup's parts this invocation is in.
  Expr number() const {
    return k_.local_id() / (stride_ * size_) * stride_ + k_.local_id() % stride_;
  }

  /// Each of `values`, which have one type, reduced over its part in a fixed order. Every
  /// invocation of the workgroup must get here, and all get the results.
  Exprs reduce(Reduction reduction, Exprs values);

  struct Scanned {
    Expr before;  ///< Over the invocations of lower rank.
    Expr all;
  };

  /// The same for one value, with this invocation's running total.
  Scanned scan(Reduction reduction, const Expr& value);

 private:
  /// Gives `words` to the `count` invocations that are `distance` apart, and returns those of each.
  /// A barrier must follow before the next exchange.
  std::vector<Exprs> exchange(Exprs words, int distance, int count);
  void reduce_in_memory(Reduction reduction, std::span<Expr> values, int distance, int count);

  Kernel& k_;
  int size_;
  int stride_;
  std::optional<Shared> scratch_;
  int width_ = 1;
};

}  // namespace tilewright

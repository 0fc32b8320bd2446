// Checking that indices are in range. Kernels clamp every index, so they never touch memory outside
// a tensor. A check is what turns a bad index into an error, in the cheapest way that applies:
//
// - Not at all, if constants and sizes show that it passes (see bounds.h).
// - On the host, if the indices are a strided view of one of the run's inputs.
// - Otherwise on the device, by a reduction whose result is read back with the outputs.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/value.h"

namespace tilewright {

/// The demand that every element of `indices` lies between `low` and `high`, both included.
struct IndexCheck {
  Value indices;
  Dim low, high;
  std::string subject = {};                   ///< For the error: `Gather "embed": input "tokens"`.
  std::shared_ptr<const Origin> origin = {};  ///< The node under which profiles show its dispatch.

  Hash hash() const;
};
using IndexChecks = std::vector<IndexCheck>;

/// Fails with the error for an `index` outside [low, high].
[[noreturn]] void reject_index(std::string_view subject, int64_t index, int64_t low, int64_t high);

/// An i64 scalar: one of the indices that are out of range, or else a number that is in range.
Value worst_index(const IndexCheck& check);

/// A check in the form that a run makes it: on the host, over the bytes of one tensor.
class HostCheck {
 public:
  explicit HostCheck(IndexCheck check);

  /// The tensor to inspect: an input of the run, or a scalar for the device to compute.
  const Value& source() const { return source_; }

  /// Fails if an index is out of range, given the elements of `source` and the run's symbols.
  void verify(std::span<const std::byte> elements, std::span<const int64_t> symbols) const;

  /// Whether `verify` would not fail.
  bool passes(std::span<const std::byte> elements, std::span<const int64_t> symbols) const {
    return !first_bad_index(elements, symbols);
  }

 private:
  bool view_input();
  std::optional<int64_t> first_bad_index(std::span<const std::byte> elements,
                                         std::span<const int64_t> symbols) const;

  IndexCheck check_;
  Value source_;

  // Where the indices lie in `source_`, in elements, and the casts that lead to them.
  Expr offset_ = 0;
  Exprs extents_, strides_;
  std::vector<DType> casts_;
};

}  // namespace tilewright

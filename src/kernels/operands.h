// What every kernel generator starts from: a fused group, and access to its tensors. That access
// hides their layouts, and inlines the maps that were fused.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "graph/fusion/fusion.h"
#include "shader/kernel.h"
#include "target/target.h"

namespace tilewright {

struct Task {
  const Group& group;
  const std::unordered_map<Hash, Storage>& stored;
  const Target& target;
  const Capabilities& caps = target.caps;

  const Storage& storage() const { return stored.at(group.root.hash()); }

  /// A row-major buffer that one of its passes writes for another.
  Value scratch(std::string_view name, TensorType type) const;
};

/// A value in a buffer.
struct Stored {
  Value value;
  DType dtype = f32;
};

/// One dispatch.
struct Pass {
  Kernel kernel;
  std::vector<Stored> buffers;  ///< By binding. The first is its result.
  std::string description;
  std::string tuning_key = {};  ///< Of the problem that it helps to compute, if that has one.
};
using Passes = std::vector<Pass>;

/// The elements of contractions and reductions that an invocation holds in registers, by
/// Value::hash.
using Computed = std::unordered_map<Hash, Expr>;

class Operands {
 public:
  /// The kernel writes `scratch` if there is one, and otherwise the group's root.
  Operands(Kernel& kernel, const Task& task, const Value& scratch = {});

  /// An element of any value of the group or that it reads, or 0 where `guard` is false.
  Expr element(const Value& value, const Position& position, const Expr& guard = true,
               const Computed& computed = {});

  /// The body of a map or a reduce, whether or not it is stored.
  Expr body(const Value& value, const Position& position, const Computed& computed = {},
            const Expr& guard = true);

  /// What a reduction of rows takes from `position` in those rows.
  Expr term(const Value& reduction, const Position& position, const Computed& computed);

  /// The element of the root that belongs at `address` of its buffer.
  Expr result(const Expr& address, const Computed& computed = {});

  /// An element of a row-major buffer that an earlier pass wrote.
  Expr load_scratch(const Value& scratch, const Expr& address, const Expr& guard = true);

  /// Converts `elements` to the type of the written buffer, and stores them.
  void store(const Expr& address, const Exprs& elements);

  /// Stores neighbouring `elements` of the main operation, each after its epilogue.
  void store_results(const Expr& address, Exprs elements);

  /// Stores a run of the main operation's `accumulators`, less any that lie outside matrix `batch`.
  /// It starts at `column`, a multiple of its length. Unless it goes to a scratch buffer, each
  /// element passes through the epilogue first, with its `sibling` if the group has one.
  void write_results(const Expr& batch, const Expr& row, const Expr& column,
                     const Exprs& accumulators, const Exprs& sibling = {});

  /// The load in `element` from the largest buffer, if it has any load.
  Expr largest_load(const Expr& element) const;

  const std::vector<Stored>& buffers() const { return buffers_; }
  Pass finish(std::string description);

 private:
  Expr load(const Stored& buffer, const Expr& address, const Expr& guard);

  Kernel& k_;
  const Task& task_;
  std::vector<Stored> buffers_;
  std::unordered_map<Hash, Expr> elements_;
};

/// Follows `value` back through views, as far as one that is stored or is no view.
Value behind_views(const Task& task, Value value);

/// Whether `value` is a view of a buffer of f16.
bool is_stored_as_f16(const Task& task, const Value& value);

/// Whether neighbours along `axis` of `value` come from neighbouring memory.
bool is_contiguous_along(const Task& task, const Value& value, int axis);

/// The nearest finite f16 to a finite float. An infinity or a NaN stays one.
Expr saturate_to_f16(const Expr& x);

/// The type in which elements of `dtype` are reduced.
inline DType accumulator_type(DType dtype) { return dtype == boolean ? dtype : widened(dtype); }

/// The total of no elements of a reduction, in its `accumulator_type`.
inline Expr empty_total(const Value& reduction) {
  const DType dtype = reduction.dtype();
  return cast(accumulator_type(dtype), identity_of(reduction->reduction, dtype));
}

/// An element of up to 32 bits as one word, and back.
Expr to_word(const Expr& element);
Expr from_word(DType dtype, const Expr& word);

/// The greatest power of 2, up to `most`, that divides `size` in every run.
int alignment(const Dim& size, int most);

}  // namespace tilewright

// Fusion: which values get a buffer, how each is laid out there, and what is computed on the way.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/fusion/dataflow.h"
#include "target/capabilities.h"

namespace tilewright {

struct FusionOptions {
  bool half = false;  ///< Store the f32 operands and results of contractions as f16.
  std::set<std::string> f32_nodes = {};
  bool across_operators = true;
  bool around_vectors = true;  ///< Products of a few rows may have prologues and siblings.
};

/// What one kernel computes: a stored value, the root, with everything between it and the stored
/// values that it reads.
struct Group {
  Value root;

  /// The main operation, if any: a contraction, an attention or a reduce. The maps from it to the
  /// root are its epilogue.
  Value main_op = {};
  Order main_op_order = {};
  bool half_operands = false;  ///< The main operation may round its operands to f16.

  /// A second product of the main operation's few rows, which the epilogue reads too.
  Value sibling = {};

  /// Reductions over `rows`, in order. With no main operation, the root has one element for each
  /// row, or one for each element of the rows. Otherwise they are the prologue of a product, and
  /// the rows are those of its A.
  Values reductions = {};
  std::optional<Rows> rows = {};

  /// What it computes or loads that has other readers too, by Value::hash. All of them must see one
  /// value, so each rounds it to its type.
  std::unordered_set<Hash> shared = {};

  /// The quotients and square roots that something makes whole, by Value::hash. A device may put
  /// one just below the whole number that it should be, so they are worked out with more care.
  std::unordered_set<Hash> exact = {};

  std::vector<std::string> nodes = {};  ///< The model's nodes that it computes.
};

struct Fusion {
  std::vector<Group> groups;  ///< Each after those whose roots it reads.
  std::unordered_map<Hash, Storage> stored;
};

/// A copy of `value` that is to be result number `index` of a stage, row-major and in its own type.
Value as_result(const Value& value, int index);

/// `results` come from `as_result`.
Fusion fuse(const Values& results, const Carried& carried, const Capabilities& caps,
            const FusionOptions& options);

}  // namespace tilewright

// A graph in topological order, with the facts about each node that fusion weighs.
#pragma once

#include <functional>
#include <optional>
#include <unordered_set>
#include <vector>

#include "graph/layout.h"
#include "graph/value.h"

namespace tilewright {

/// Values that earlier stages have computed, by Value::hash. A walk of the graph stops at them.
using Carried = std::unordered_set<Hash>;

/// `roots` and each distinct value that they are computed from, each after its inputs.
Values topological_order(const Values& roots, const Carried& carried);

/// `roots`, with each value that they are computed from replaced by `rule` of it. Its inputs have
/// been replaced by then. What the rule adds has the origin of what it replaces.
Values rewrite_graph(const Values& roots, const Carried& carried,
                     const std::function<Value(const Value&)>& rule);

/// What a size is taken to be in estimates of cost. It records no guard.
double typical(const Dim& dim);
double typical(const Shape& shape);

/// How many of its inputs, from the first, are multiplied as matrices.
inline int matrix_operands(const Value& value) {
  return value->primitive == Primitive::attention     ? 3
         : value->primitive == Primitive::contraction ? 2
                                                      : 0;
}

/// Whether its kernel stores each result where it finds it, in whole words, and reads each element
/// of its inputs about once.
inline bool is_sequential(const Value& value) { return value->primitive >= Primitive::recurrence; }

/// Whether a `read` of `input` by `value` takes the element at the same position, with
/// broadcasting.
bool is_elementwise(const Value& value, const Expr& read);

/// A tensor seen as rows, each of which is reduced to one value.
struct Rows {
  Shape shape;
  std::vector<bool> reduced;  ///< For each axis, whether it runs along the rows.

  Shape reduced_shape() const;  ///< With 1 along the rows.
  Dim length() const;
};

/// This many rows fill any device, with a workgroup or less for each.
inline constexpr int64_t kManyRows = 1024;

/// A longer row is too much for one workgroup, unless there are many rows. If its elements are not
/// `contiguous`, a workgroup takes several rows.
inline int64_t longest_row(bool contiguous) { return contiguous ? 32768 : 2048; }

struct Vertex {
  Value value;
  std::vector<int> inputs = {};  ///< One for each of the value's, unless it is a leaf.
  std::vector<int> users = {};
  Exprs reads = {};

  bool leaf = false;     ///< It is in a buffer already.
  bool literal = false;  ///< A constant with one element, which is written into the shaders.
  bool view = false;

  double elements = 0;
  double work = 0;             ///< Operations per element, in the body of a map.
  double source_elements = 0;  ///< Of the largest tensor that it reads through maps.
  double source_bytes = 0;     ///< Of the largest constant that it is computed from.
  Order order = {};            ///< The layout in which its inputs are read most nearly in sequence.

  Expr main_read = {};  ///< The read that leads to that tensor.

  /// Set for a reduce that just reduces axes of its input, and keeps them with size 1, if a kernel
  /// that works a row at a time suits it. Any other reduce is a main operation.
  std::optional<Rows> rows = {};

  bool is(Primitive primitive) const { return !leaf && value->primitive == primitive; }
};

std::vector<Vertex> analyse(const Values& roots, const Carried& carried);

}  // namespace tilewright

// The graph: immutable nodes, each one primitive with one result.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/byte_range.h"
#include "core/dim.h"
#include "core/expr.h"

namespace tilewright {

struct TensorType {
  DType dtype = f32;
  Shape shape = {};
};
std::string to_string(const TensorType& type);  ///< "f32[2,3]"

/// How a run of values is reduced into one. On booleans, max is "any" and min is "all".
enum class Reduction : std::uint8_t {
  sum,
  product,
  max,  ///< NaN if any value is, like `min`.
  min,
  /// The device's own maximum of floats, from the lowest finite one up. It is quicker than `max`,
  /// and may drop a NaN. It is for the shift of a softmax, whose sum brings the NaN back.
  finite_max,
};

Expr identity_of(Reduction reduction, DType dtype);
Expr combine(Reduction reduction, const Expr& a, const Expr& b);

/// Bytes that are read in place, such as those of a mapped file, and the owner that keeps them
/// valid.
struct Blob {
  ByteRange bytes = {};
  std::shared_ptr<const void> owner = {};

  /// Tells these bytes from any others of the same model, such as by their file and offset, so that
  /// weights need not be read to be told apart. If it is zero, their contents are hashed.
  Hash place = 0;
};

enum class Primitive : std::uint8_t {
  input,        ///< Supplied by each run.
  constant,     ///< `data`.
  map,          ///< `body` at each position. Views, gathers and concatenations are maps too.
  reduce,       ///< `body` reduced over a `window` at each position.
  contraction,  ///< [batch..., m, k] by [batch..., k, n].
  attention,    ///< See graph/attention.h.
  loop,         ///< A part of the final state of `loop`.

  // Each of these has a family of kernels to itself.
  recurrence,       ///< See graph/recurrent_rows.h.
  recurrence_step,  ///< The same.
  scan,             ///< See graph/ops/indexing/scan.h.
  sort,             ///< See graph/ops/indexing/sort.h.
  segments,         ///< See graph/ops/indexing/segments.h.
  suppression,      ///< See graph/ops/indexing/suppression.h.
  fourier,          ///< See graph/ops/signal/fourier.h.
};

/// The rows of an attention's result that are zeros, where a plain softmax gives NaN.
enum class ZeroRows : std::uint8_t {
  none,
  masked,  ///< Those of a query that sees no key.
  all,     ///< Any whose weights are NaN, as the model replaces those by 0.
};

struct Loop;

/// A tensor in a graph: a handle on the node that computes it.
class Value {
 public:
  struct Node;

  Value() = default;  ///< No value: an optional input that was left out.
  explicit Value(Node node);

  explicit operator bool() const { return node_ != nullptr; }
  const Node& node() const { return *node_; }
  const Node* operator->() const { return node_.get(); }

  const TensorType& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int rank() const { return static_cast<int>(shape().size()); }
  const Dim& dim(int axis) const;  ///< A negative axis counts from the end.
  Dim size() const { return product(shape()); }

  template <std::size_t kRank>
  std::array<Dim, kRank> dims() const {
    std::array<Dim, kRank> result;
    for (std::size_t i = 0; i < kRank; ++i) result[i] = shape().at(i);
    return result;
  }

  /// Values that are computed alike have one hash, and are computed once.
  Hash hash() const;

 private:
  friend class Inputs;
  std::shared_ptr<const Node> node_;
};

using Values = std::vector<Value>;

/// A node's inputs. Their destructor does not recurse, so a very deep graph cannot overflow the
/// stack.
class Inputs : public Values {
 public:
  Inputs() = default;
  Inputs(Values values) : Values(std::move(values)) {}  // NOLINT: they are just values.
  Inputs(const Inputs&) = default;
  Inputs(Inputs&&) = default;
  Inputs& operator=(const Inputs&) = default;
  Inputs& operator=(Inputs&&) = default;
  ~Inputs();
};

/// The node of the user's model that a value was made for.
struct Origin {
  std::string name;         ///< For profiles.
  std::string description;  ///< For errors: `Conv "decoder/up3"`.
};

struct Value::Node {
  Primitive primitive = Primitive::map;
  TensorType type = {};
  Inputs inputs = {};

  Expr body = {};  ///< Over `axis` leaves, those of the shape and then those of the window.
  Shape window = {};
  Reduction reduction = Reduction::sum;
  Blob data = {};
  std::shared_ptr<const Loop> loop = {};
  Hash identity = 0;        ///< Tells it from nodes that are otherwise alike, as inputs are.
  bool contiguous = false;  ///< Its readers want the last axis contiguous in memory.
  ZeroRows zero_rows = ZeroRows::none;

  /// It is a map that does little more than convert 8-bit integers. Its readers repeat that, which
  /// costs less than reading its result.
  bool decodes = false;

  // Derived from the above.
  Hash hash = 0;
  bool is_constant = false;  ///< It is the same in every run.

  mutable std::shared_ptr<const Origin> origin = {};  ///< See `attribute`.
};

inline const TensorType& Value::type() const { return node_->type; }
inline Hash Value::hash() const { return node_->hash; }

/// Gives `origin` to `result`, and to each value that it is computed from that has none yet.
void attribute(const Value& result, const std::shared_ptr<const Origin>& origin);

}  // namespace tilewright

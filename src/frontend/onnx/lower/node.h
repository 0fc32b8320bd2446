// A node of an ONNX graph, as the function that lowers it sees it.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "frontend/onnx/lower/sequence.h"
#include "graph/host_values.h"
#include "graph/ops.h"

namespace tilewright::onnx {

struct Attribute;
struct GraphProto;
struct Site;
struct TensorProto;

/// The value on an edge of the graph: a tensor, a sequence of tensors, or neither (an empty
/// optional).
struct Datum {
  Value tensor = {};
  std::optional<Sequence> sequence = {};
  int64_t packed_type = 0;  ///< ONNX's code of int4, float8 or the like, which `tensor` widens.
};
using Data = std::vector<Datum>;

Datum datum_of(const TensorProto& constant);
Data data_of(const Values& tensors);

/// The rank that an input must have.
struct Rank {
  int least = 0;
  int most = least;

  static constexpr Rank at_least(int rank) { return {rank, INT32_MAX}; }
};

/// Thrown by a request for elements that only a run can tell. The node is lowered afresh once they
/// have been read back, so a lowering must have no side effects.
struct Pause {
  Values wanted;
  Values kept = {};  ///< What the node has made so far and will use again.
};

class Node {
 public:
  Node(const Site& site, Data inputs) : site_(site), inputs_(std::move(inputs)) {}

  /// A node with the same attributes, so that one operator can use another's lowering.
  Node with_inputs(const Values& inputs) const;

  const Site& site() const { return site_; }

  std::string_view op_type() const;
  std::string_view name() const;
  int64_t opset() const;  ///< Of the node's domain.

  /// Differs for every node, and for every call of a function that it is in.
  Hash site_id() const;

  /// Like `site_id`, but differs for every trip of a loop too. Calling it stops the enclosing loops
  /// from being replayed: they are lowered a trip at a time instead.
  Hash unique_per_trip() const;

  // Inputs. An optional one that was left out is an empty Value. Every input that the node has must
  // be fetched or passed to `ignore_input`; asking `has_input` does not count.
  int input_count() const { return static_cast<int>(inputs_.size()); }
  bool has_input(int i) const;
  std::string_view input_name(int i) const;
  Value input(int i) const;
  Value input(int i, Rank rank) const;
  Value float_input(int i, Rank rank = Rank::at_least(0)) const;
  Value optional_input(int i) const;
  Values inputs(int first = 0) const;
  Values optional_inputs() const;
  const Sequence& sequence(int i) const;
  Datum datum(int i) const;  ///< Whatever it is: a tensor, a sequence or nothing.
  Data data(int first = 0) const;

  /// Declares that, for this node, the input has no bearing on the results.
  void ignore_input(int i) const { note_input(i); }

  /// Input `i`, which holds integers. The run fails unless all lie in [low, high].
  Value input_in_range(int i, const Dim& low, const Dim& high) const;

  /// Input `i` as indices into an axis of `size`, where negative ones count from the end.
  Value indices(int i, const Dim& size) const { return input_in_range(i, -size, size - 1); }

  /// The same check on `integers`, which are a part of input `i` or are derived from it.
  void check_range(int i, const Value& integers, const Dim& low, const Dim& high) const;

  /// Like `optional_input`, but it may be of a packed type. Integers come as i8 or u8, floats as
  /// f32.
  Value quantized_input(int i) const;
  int input_bits(int i) const;  ///< The width of its elements in the model.

  // Outputs. A lowering may return more than the node has, and an empty Value for one not wanted.
  int output_count() const;
  bool has_output(int i) const;  ///< Whether it is named, and something uses it.
  std::string_view output_name(int i) const;

  // The elements of small tensors. They cost nothing if they follow from constants, shapes and host
  // inputs. Otherwise these throw Pause, which ends a stage. The next one need not
  // compute `kept` again.
  Exprs host_values(const Value& x, const Values& kept = {}) const;
  Shape host_dims(int i) const;                     ///< Integers, symbolic where they can be.
  std::vector<int64_t> host_integers(int i) const;  ///< Integers, guarded to their present values.
  std::vector<double> host_numbers(int i) const;
  Dim host_dim(int i) const;  ///< This and the next two take an input with one element.
  int64_t host_integer(int i) const;
  double host_number(int i) const;

  /// Asks for several inputs in one pause. Those that were left out are skipped.
  void require_on_host(std::initializer_list<int> inputs) const;

  /// The elements, if the host can work them out without the device. This never pauses.
  std::optional<Exprs> if_on_host(const Value& x) const;

  /// The one element of `x`, if it has one and that is the same in every run.
  std::optional<Expr> if_constant(const Value& x) const;

  // Attributes. One with no `fallback` is required. Every attribute that the node has must be read,
  // passed to `ignore` or listed as harmless in its row; asking `has_attribute` does not count.
  bool has_attribute(std::string_view name) const;
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) const;
  int64_t positive(std::string_view name, std::optional<int64_t> fallback = {}) const;
  bool flag(std::string_view name, bool fallback = false) const;
  double number(std::string_view name, std::optional<double> fallback = {}) const;
  std::string_view string(std::string_view name,
                          std::optional<std::string_view> fallback = {}) const;
  DType dtype(std::string_view name, std::optional<DType> fallback = {}) const;
  Value tensor(std::string_view name) const;
  const GraphProto& graph(std::string_view name) const;

  /// An integer attribute as an axis in [0, rank).
  int axis(int rank, std::optional<int64_t> fallback = {}, std::string_view name = "axis") const;

  /// The position among `options` of a string attribute, which is the first if it is absent.
  int choice(std::string_view name, std::initializer_list<std::string_view> options) const {
    return position_among(name, options);
  }

  /// The value that `options` pairs with a string attribute.
  template <class T>
  T choice(std::string_view name,
           std::initializer_list<std::pair<std::string_view, T>> options) const {
    std::vector<std::string_view> words;
    for (const auto& option : options) words.push_back(option.first);
    return options.begin()[position_among(name, words)].second;
  }

  // Lists are `fallback`, or empty, if the attribute is absent.
  std::vector<int64_t> integers(std::string_view name, std::vector<int64_t> fallback = {}) const;
  std::vector<double> numbers(std::string_view name) const;
  std::vector<std::string_view> strings(std::string_view name) const;

  /// Integers that older opsets give as attribute `name`, and newer ones as input `i`.
  std::optional<std::vector<int64_t>> attribute_or_input(std::string_view name, int i) const;

  const Attribute* find_attribute(std::string_view name) const;

  /// Declares that, for this node, the attribute has no bearing on the results.
  void ignore(std::string_view name) const { find_attribute(name); }

  /// Refuses a node that breaks ONNX's rules. The importer adds which node it is.
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<const Args&...> pattern,
                         const Args&... arguments) const {
    tilewright::fail(ErrorKind::invalid_model, pattern, arguments...);
  }

  /// Refuses a valid node that is beyond Tilewright.
  template <class... Args>
  [[noreturn]] void unsupported(fmt::format_string<const Args&...> pattern,
                                const Args&... arguments) const {
    tilewright::fail(ErrorKind::unsupported, pattern, arguments...);
  }

 private:
  void note_input(int i) const;
  Expr host_element(int i) const;
  int position_among(std::string_view name, std::span<const std::string_view> options) const;

  const Site& site_;
  Data inputs_;
  bool has_own_inputs_ = true;  ///< False after `with_inputs`.
};

}  // namespace tilewright::onnx

// Symbols are the numbers that a plan may depend on: the ranks and sizes of a run's inputs, what it
// may do with their memory, and the elements that it reads back. This numbers them, and makes the
// graph's inputs from them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/host_values.h"
#include "tilewright/session.h"

namespace tilewright {

/// What a run may write in the memory of an input. Each allows those before it.
enum class Leave : std::uint8_t { none, extend, overwrite };

/// A model's inputs, with the user's fixed dimensions.
class Signature {
 public:
  Signature(const Model& model, const std::map<std::string, int64_t>& dims);

  /// The tensors in the model's order. Throws if one is missing, surplus or of the wrong type.
  std::vector<Tensor> match(const Tensors& given) const;

  /// For each of the model's outputs, whether it is among `names`. Throws if one of those is none.
  std::vector<bool> staying_outputs(const std::set<std::string>& names) const;

  /// The positions of the model's outputs, in the order of their names.
  const std::vector<int>& outputs_by_name() const { return outputs_by_name_; }

  /// The first symbols of a run: each input's rank, every size, and then a 0 for each input and
  /// output, which `allow` may change. Throws if a shape is wrong.
  std::vector<int64_t> symbols_of(const std::vector<Tensor>& tensors) const;
  std::vector<int64_t> symbols_of(const Session::Shapes& shapes) const;

  /// The graph's inputs, for symbols that start so.
  Values arguments(Symbols& symbols) const;

  /// Sets the leave for each input, and which outputs stay on the device. Empty lists allow
  /// nothing.
  void allow(std::vector<int64_t>& symbols, const std::vector<Leave>& inputs,
             const std::vector<bool>& outputs) const;

  /// Whether `output` may be made in the memory of `input`, which takes that `leave`. It is
  /// guarded.
  bool allows(Symbols& symbols, int input, Leave leave, int output) const;

 private:
  void check_name(const std::string& name) const;
  int first_leave(const std::vector<int64_t>& symbols) const;

  std::vector<TensorInfo> inputs_;
  std::vector<TensorInfo> outputs_;
  std::vector<int> inputs_by_name_;
  std::vector<int> outputs_by_name_;
};

/// Appends a symbol for each element of a host tensor that has been read back.
void append_symbols(const Tensor& tensor, std::vector<int64_t>& symbols);

/// The elements of `value`, from the symbols that start at `next`, which is moved past them.
Exprs elements_from(const Value& value, Symbols& symbols, int& next);

}  // namespace tilewright

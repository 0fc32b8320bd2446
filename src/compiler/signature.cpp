#include "compiler/signature.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "graph/primitives.h"

namespace tilewright {
namespace {

/// The symbol of a float that is a whole number up to this is that number, so a plan can serve many
/// such values. The symbol of any other float is its bits, and a plan is guarded on them.
constexpr int64_t kLargestWholeFloat = 1 << 24;

/// Callers written for ONNX Runtime give a scalar as [1]. The model then sees that shape, as it
/// does there.
bool is_scalar(const TensorInfo& input) { return input.shape && input.shape->empty(); }

bool fits(const TensorInfo& declared, const std::vector<int64_t>& shape) {
  if (is_scalar(declared)) return std::ranges::count(shape, 1) == std::ssize(shape);
  const auto allows = [](const Extent& extent, int64_t size) {
    return size >= 0 &&
           (std::holds_alternative<std::string>(extent) || std::get<int64_t>(extent) == size);
  };
  return !declared.shape || std::ranges::equal(*declared.shape, shape, allows);
}

std::vector<int64_t> fixed_shape(const TensorInfo& input) {
  std::vector<int64_t> shape;
  for (const Extent& extent : input.shape.value_or(std::vector<Extent>{""})) {
    const int64_t* size = std::get_if<int64_t>(&extent);
    if (size == nullptr)
      fail(ErrorKind::invalid_input, "input \"{}\" is {}, so its shape must be given", input.name,
           input);
    shape.push_back(*size);
  }
  return shape;
}

std::vector<int> order_of_names(const std::vector<TensorInfo>& tensors) {
  std::vector<int> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return std::string_view(tensors[i].name); });
  return order;
}

/// Walks `tensors` in the `order` of their names beside the sorted range `given`, as a decoder has
/// too many names to search for each in every run. It visits each tensor that has an entry there,
/// and returns the first entry that has no tensor.
auto walk_names(const std::vector<TensorInfo>& tensors, const std::vector<int>& order,
                const auto& given, const auto& name_of, const auto& visit) {
  auto next = given.begin();
  auto last = given.end();
  for (const int i : order) {
    if (next != given.end() && name_of(*next) == tensors[i].name) {
      last = next++;
    } else if (last == given.end() || name_of(*last) != tensors[i].name) {
      continue;  // A model may list a name twice.
    }
    visit(i, *last);
  }
  return next;
}

}  // namespace

Signature::Signature(const Model& model, const std::map<std::string, int64_t>& dims)
    : inputs_(model.inputs()),
      outputs_(model.outputs()),
      inputs_by_name_(order_of_names(inputs_)),
      outputs_by_name_(order_of_names(outputs_)) {
  std::set<std::string> names;
  for (TensorInfo& input : inputs_) {
    if (!input.shape) continue;
    for (Extent& extent : *input.shape) {
      const std::string* name = std::get_if<std::string>(&extent);
      if (name == nullptr || name->empty()) continue;
      names.insert(*name);
      if (const auto fixed = dims.find(*name); fixed != dims.end()) extent = fixed->second;
    }
  }
  for (const auto& [name, size] : dims) {
    if (!names.contains(name)) {
      fail(ErrorKind::invalid_input, "no input has a dimension \"{}\"; the named ones are: {}",
           name, names.empty() ? "none" : join(names));
    }
    if (size < 0) fail(ErrorKind::invalid_input, "dimension \"{}\" cannot be {}", name, size);
  }
}

void Signature::check_name(const std::string& name) const {
  if (std::ranges::find(inputs_, name, &TensorInfo::name) != inputs_.end()) return;
  std::vector<std::string> names;
  for (const TensorInfo& input : inputs_) names.push_back(text("\"{}\"", input.name));
  fail(ErrorKind::invalid_input, "the model has no input \"{}\"; its inputs are: {}", name,
       names.empty() ? "none" : join(names));
}

std::vector<Tensor> Signature::match(const Tensors& given) const {
  std::vector<const Tensor*> found(inputs_.size());
  const auto unknown = walk_names(
      inputs_, inputs_by_name_, given,
      [](const auto& entry) -> const std::string& { return entry.first; },
      [&](int i, const auto& entry) { found[i] = &entry.second; });
  if (unknown != given.end()) check_name(unknown->first);
  std::vector<Tensor> tensors;
  tensors.reserve(inputs_.size());
  for (const TensorInfo& input : inputs_) {
    if (found[tensors.size()] == nullptr)
      fail(ErrorKind::invalid_input, "input \"{}\" is missing; it must be {}", input.name, input);
    const Tensor& tensor = tensors.emplace_back(*found[tensors.size()]);
    if (tensor.dtype() != input.dtype || !fits(input, tensor.shape())) {
      fail(ErrorKind::invalid_input, "input \"{}\" must be {}, but is {}[{}]", input.name, input,
           tensor.dtype(), join(tensor.shape(), ","));
    }
  }
  return tensors;
}

std::vector<bool> Signature::staying_outputs(const std::set<std::string>& names) const {
  std::vector<bool> stays(outputs_.size());
  const auto unknown = walk_names(outputs_, outputs_by_name_, names, std::identity(),
                                  [&](int i, const std::string&) { stays[i] = true; });
  if (unknown != names.end()) {
    fail(ErrorKind::invalid_input, "the model has no output \"{}\" to keep on the device",
         *unknown);
  }
  return stays;
}

std::vector<int64_t> Signature::symbols_of(const std::vector<Tensor>& tensors) const {
  std::size_t count = 2 * inputs_.size() + outputs_.size();
  for (const Tensor& tensor : tensors) count += tensor.shape().size();
  std::vector<int64_t> symbols(count);
  auto size = symbols.begin() + std::ssize(tensors);
  for (auto rank = symbols.begin(); const Tensor& tensor : tensors) {
    *rank++ = std::ssize(tensor.shape());
    size = std::ranges::copy(tensor.shape(), size).out;
  }
  return symbols;
}

std::vector<int64_t> Signature::symbols_of(const Session::Shapes& shapes) const {
  for (const auto& entry : shapes) check_name(entry.first);
  std::vector<int64_t> symbols(inputs_.size());
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const TensorInfo& input = inputs_[i];
    const auto found = shapes.find(input.name);
    const std::vector<int64_t> shape = found == shapes.end() ? fixed_shape(input) : found->second;
    if (!fits(input, shape))
      fail(ErrorKind::invalid_input, "input \"{}\" must be {}, but is [{}]", input.name, input,
           join(shape, ","));
    symbols[i] = std::ssize(shape);
    symbols.insert(symbols.end(), shape.begin(), shape.end());
  }
  symbols.resize(symbols.size() + inputs_.size() + outputs_.size());
  return symbols;
}

int Signature::first_leave(const std::vector<int64_t>& symbols) const {
  const int64_t ranks = std::ssize(inputs_);
  return static_cast<int>(std::reduce(symbols.begin(), symbols.begin() + ranks, ranks));
}

void Signature::allow(std::vector<int64_t>& symbols, const std::vector<Leave>& inputs,
                      const std::vector<bool>& outputs) const {
  const auto first = symbols.begin() + first_leave(symbols);
  std::fill_n(first, inputs_.size() + outputs_.size(), 0);
  std::ranges::transform(inputs, first, [](Leave leave) { return static_cast<int64_t>(leave); });
  std::copy(outputs.begin(), outputs.end(), first + std::ssize(inputs_));
}

bool Signature::allows(Symbols& symbols, int input, Leave leave, int output) const {
  const int first = first_leave(symbols.values());
  return symbols.size(first + input, "leave") >= static_cast<int>(leave) &&
         symbols.size(first + static_cast<int>(inputs_.size()) + output, "stays") != 0;
}

Values Signature::arguments(Symbols& symbols) const {
  std::vector<std::vector<Extent>> declared;
  for (int i = 0; const TensorInfo& info : inputs_) {
    const bool has_rank = info.shape && !is_scalar(info);
    declared.push_back(has_rank ? *info.shape
                                : std::vector<Extent>(symbols.size(i, "rank").fixed(), ""));
    ++i;
  }
  Values values;
  std::map<std::string, Dim> named;
  int next = static_cast<int>(inputs_.size());
  for (int i = 0; i < std::ssize(inputs_); ++i) {
    Shape shape;
    for (const Extent& extent : declared[i]) {
      const std::string* name = std::get_if<std::string>(&extent);
      Dim& size = shape.emplace_back(name != nullptr ? symbols.size(next, *name)
                                                     : Dim(std::get<int64_t>(extent)));
      ++next;
      // Exporters reuse names carelessly, so two sizes of one name share a symbol only if they are
      // equal now. The comparison becomes a guard.
      if (name == nullptr || name->empty()) continue;
      if (const Dim& first = named.emplace(*name, size).first->second; first == size) size = first;
    }
    values.push_back(input(i, {inputs_[i].dtype, std::move(shape)}));
  }
  return values;
}

void append_symbols(const Tensor& tensor, std::vector<int64_t>& symbols) {
  const DType dtype = tensor.dtype();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const Expr element = constant_at(dtype, &tensor.bytes()[i * bytes_of(dtype)]);
    const double number = element.number().value_or(0);
    const bool whole = is_float(dtype) && number >= 1 && number <= kLargestWholeFloat &&
                       number == std::floor(number);
    symbols.push_back(whole ? static_cast<int64_t>(number) : element.node().id);
  }
}

Exprs elements_from(const Value& value, Symbols& symbols, int& next) {
  const DType dtype = value.dtype();
  Exprs elements;
  for (int64_t count = value.size().fixed(); count > 0; --count) {
    const Dim symbol = symbols.size(next++, "value");
    if (is_float(dtype) && (symbol < 0 || symbol > kLargestWholeFloat)) {
      elements.push_back(constant(dtype, std::bit_cast<double>(symbol.fixed())));
    } else {
      elements.push_back(symbol.is_constant() ? integer_constant(dtype, symbol.fixed())
                                              : cast(dtype, symbol.expr()));
    }
  }
  return elements;
}

}  // namespace tilewright

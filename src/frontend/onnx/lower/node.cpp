#include "frontend/onnx/lower/node.h"

#include <algorithm>

#include "frontend/onnx/lower/site.h"
#include "frontend/onnx/read/model_limits.h"
#include "graph/checks/bounds.h"

namespace tilewright::onnx {
namespace {

using Kind = Attribute::Kind;

/// The attribute, which must be of that kind. Null if it is absent and need not be there.
const Attribute* typed(const Node& node, std::string_view name, Kind kind,
                       std::string_view kind_name, bool required) {
  const Attribute* attribute = node.find_attribute(name);
  if (attribute == nullptr && required) node.fail("the attribute {} is missing", name);
  if (attribute != nullptr && attribute->kind != kind) {
    node.fail("the attribute {} must be {}", name, kind_name);
  }
  return attribute;
}

}  // namespace

Datum datum_of(const TensorProto& constant) {
  return {.tensor = constant.value(), .packed_type = packed_or_zero(constant.type_code)};
}

Data data_of(const Values& tensors) {
  Data data;
  for (const Value& tensor : tensors) data.push_back({.tensor = tensor});
  return data;
}

Node Node::with_inputs(const Values& inputs) const {
  Node other(site_, data_of(inputs));
  other.has_own_inputs_ = false;
  return other;
}

std::string_view Node::op_type() const { return site_.proto.op_type; }
std::string_view Node::name() const { return site_.proto.label(); }
int64_t Node::opset() const { return site_.proto.opset; }

Hash Node::site_id() const { return site_.serial; }

Hash Node::unique_per_trip() const {
  if (site_.replays) throw Pause{};
  return site_.serial;
}

bool Node::has_input(int i) const {
  return i < input_count() && (inputs_[i].tensor || inputs_[i].sequence);
}

std::string_view Node::input_name(int i) const {
  return i < std::ssize(site_.proto.inputs) ? site_.proto.inputs[i] : "";
}

void Node::note_input(int i) const {
  if (has_own_inputs_) site_.usage.inputs.insert(i);
}

Value Node::quantized_input(int i) const {
  note_input(i);
  if (!has_input(i)) return {};
  if (inputs_[i].sequence) fail("input \"{}\" must be a tensor, but is a sequence", input_name(i));
  return inputs_[i].tensor;
}

int Node::input_bits(int i) const {
  if (has_input(i) && inputs_[i].packed_type != 0)
    return element_type(inputs_[i].packed_type).packed_bits;
  return 8 * bytes_of(input(i).dtype());
}

Value Node::optional_input(int i) const {
  if (has_input(i) && inputs_[i].packed_type != 0) {
    unsupported("input \"{}\" has the element type {}, which is not supported here", input_name(i),
                element_type(inputs_[i].packed_type).name);
  }
  return quantized_input(i);
}

Value Node::input(int i) const {
  if (!has_input(i)) fail("input {} is missing", i);
  return optional_input(i);
}

Value Node::input(int i, Rank rank) const {
  Value x = input(i);
  if (x.rank() >= rank.least && x.rank() <= rank.most) return x;
  const std::string wanted = rank.most == rank.least ? text("{}", rank.least)
                             : rank.most > kMaxRank  ? text("{} or more", rank.least)
                                                     : text("{} to {}", rank.least, rank.most);
  fail("input \"{}\" must have rank {}, but is {}", input_name(i), wanted, x.type());
}

Value Node::float_input(int i, Rank rank) const {
  Value x = input(i, rank);
  if (!is_float(x.dtype())) fail("input \"{}\" must be floats, but is {}", input_name(i), x.type());
  return x;
}

Values Node::inputs(int first) const {
  Values values;
  for (int i = first; i < input_count(); ++i) values.push_back(input(i));
  return values;
}

Values Node::optional_inputs() const {
  Values values;
  for (int i = 0; i < input_count(); ++i) values.push_back(optional_input(i));
  return values;
}

Datum Node::datum(int i) const {
  note_input(i);
  return i < input_count() ? inputs_[i] : Datum();
}

Data Node::data(int first) const {
  Data all;
  for (int i = first; i < input_count(); ++i) all.push_back(datum(i));
  return all;
}

Value Node::input_in_range(int i, const Dim& low, const Dim& high) const {
  Value integers = input(i);
  check_range(i, integers, low, high);
  return integers;
}

void Node::check_range(int i, const Value& integers, const Dim& low, const Dim& high) const {
  if (!is_integer(integers.dtype())) {
    fail("input \"{}\" must be integers, but is {}", input_name(i), integers.type());
  }
  IndexCheck check{integers, low, high, text("input \"{}\"", input_name(i))};
  if (surely_passes(check, site_.read_back)) return;
  // What the host knows is checked at once, before a clamped index can lead to a stranger error. A
  // replayed body must wait for the run, as it may never take effect.
  const bool may_check_now = !site_.replays && integers.size().is_constant();
  const std::optional<Exprs> elements = may_check_now ? if_on_host(integers) : std::nullopt;
  if (!elements) return site_.checks.push_back(std::move(check));
  for (const Expr& element : *elements) {
    const Dim index = tilewright::host_dim(element);
    if (index < -INT32_MAX || index < low || index > high) {
      reject_index(check.subject, index.present(), low.present(), high.present());
    }
  }
}

const Sequence& Node::sequence(int i) const {
  note_input(i);
  if (i < input_count()) {
    if (const auto& items = inputs_[i].sequence) return *items;
  }
  fail("input {} must be a sequence", i);
}

int Node::output_count() const { return static_cast<int>(site_.proto.outputs.size()); }
bool Node::has_output(int i) const {
  return i < output_count() && site_.proto.output_slots[i] != kNoSlot;
}

std::string_view Node::output_name(int i) const {
  return i < output_count() ? site_.proto.outputs[i] : "";
}

std::optional<Exprs> Node::if_on_host(const Value& x) const {
  if (x.size().present() > kMaxHostElements) return std::nullopt;
  return host_elements(x, site_.read_back);
}

std::optional<Expr> Node::if_constant(const Value& x) const {
  if (!x->is_constant || !x.size().is(1)) return std::nullopt;
  const auto elements = if_on_host(x);
  return elements ? std::optional(elements->front()) : std::nullopt;
}

Exprs Node::host_values(const Value& x, const Values& kept) const {
  if (x.size().present() > kMaxHostElements) {
    unsupported("the elements of {} are needed on the host, and the limit is {} of them", x.type(),
                kMaxHostElements);
  }
  if (auto elements = if_on_host(x)) return std::move(*elements);
  throw Pause{{x}, kept};
}

void Node::require_on_host(std::initializer_list<int> inputs) const {
  Values wanted;
  for (const int i : inputs) {
    try {
      if (has_input(i)) host_values(input(i));
    } catch (const Pause&) {
      wanted.push_back(input(i));
    }
  }
  if (!wanted.empty()) throw Pause{wanted};
}

Expr Node::host_element(int i) const {
  const Value x = input(i);
  if (x.size() != 1) fail("input \"{}\" must have one element, but is {}", input_name(i), x.type());
  return host_values(x).front();
}

Shape Node::host_dims(int i) const {
  Shape dims;
  for (const Expr& element : host_values(input(i))) dims.push_back(tilewright::host_dim(element));
  return dims;
}

std::vector<int64_t> Node::host_integers(int i) const {
  std::vector<int64_t> integers;
  for (const Dim& dim : host_dims(i)) integers.push_back(dim.fixed());
  return integers;
}

std::vector<double> Node::host_numbers(int i) const {
  std::vector<double> numbers;
  for (const Expr& element : host_values(input(i)))
    numbers.push_back(tilewright::host_number(element));
  return numbers;
}

Dim Node::host_dim(int i) const { return tilewright::host_dim(host_element(i)); }
int64_t Node::host_integer(int i) const { return host_dim(i).fixed(); }
double Node::host_number(int i) const { return tilewright::host_number(host_element(i)); }

const Attribute* Node::find_attribute(std::string_view name) const {
  for (const Attribute& attribute : site_.attributes) {
    if (attribute.name != name) continue;
    site_.usage.attributes.insert(attribute.name);
    return &attribute;
  }
  return nullptr;
}

bool Node::has_attribute(std::string_view name) const {
  return std::ranges::count(site_.attributes, name, &Attribute::name) > 0;
}

int64_t Node::integer(std::string_view name, std::optional<int64_t> fallback) const {
  const Attribute* found = typed(*this, name, Kind::integer, "an integer", !fallback);
  return found != nullptr ? found->integers.back() : fallback.value_or(0);
}

int64_t Node::positive(std::string_view name, std::optional<int64_t> fallback) const {
  const int64_t value = integer(name, fallback);
  if (value <= 0 || value > INT32_MAX) {
    fail("the attribute {} must be positive and below 2^31, but is {}", name, value);
  }
  return value;
}

bool Node::flag(std::string_view name, bool fallback) const {
  return integer(name, fallback ? 1 : 0) != 0;
}

double Node::number(std::string_view name, std::optional<double> fallback) const {
  const Attribute* found = typed(*this, name, Kind::number, "a float", !fallback);
  return found != nullptr ? found->numbers.back() : fallback.value_or(0);
}

std::string_view Node::string(std::string_view name,
                              std::optional<std::string_view> fallback) const {
  const Attribute* found = typed(*this, name, Kind::string, "a string", !fallback);
  return found != nullptr ? found->strings.back() : fallback.value_or("");
}

DType Node::dtype(std::string_view name, std::optional<DType> fallback) const {
  return fallback && !has_attribute(name) ? *fallback : dtype_from_code(integer(name));
}

Value Node::tensor(std::string_view name) const {
  const TensorProto& tensor = *typed(*this, name, Kind::tensor, "a tensor", true)->tensor;
  dtype_from_code(tensor.type_code);
  return tensor.value();
}

const GraphProto& Node::graph(std::string_view name) const {
  return *typed(*this, name, Kind::graph, "a graph", true)->graph;
}

int Node::axis(int rank, std::optional<int64_t> fallback, std::string_view name) const {
  return wrap_axis(integer(name, fallback), rank);
}

int Node::position_among(std::string_view name, std::span<const std::string_view> options) const {
  const std::string_view value = string(name, *options.begin());
  const auto found = std::find(options.begin(), options.end(), value);
  if (found == options.end()) {
    fail("the attribute {} is \"{}\", but must be one of {}", name, value, join(options));
  }
  return static_cast<int>(found - options.begin());
}

std::vector<int64_t> Node::integers(std::string_view name, std::vector<int64_t> fallback) const {
  const Attribute* found = typed(*this, name, Kind::integers, "a list of integers", false);
  if (found != nullptr) return found->integers;
  return fallback;
}

std::vector<double> Node::numbers(std::string_view name) const {
  const Attribute* found = typed(*this, name, Kind::numbers, "a list of floats", false);
  return found != nullptr ? found->numbers : std::vector<double>();
}

std::vector<std::string_view> Node::strings(std::string_view name) const {
  const Attribute* found = typed(*this, name, Kind::strings, "a list of strings", false);
  return found != nullptr ? found->strings : std::vector<std::string_view>();
}

std::optional<std::vector<int64_t>> Node::attribute_or_input(std::string_view name, int i) const {
  if (has_input(i)) return host_integers(i);
  if (has_attribute(name)) return integers(name);
  return std::nullopt;
}

}  // namespace tilewright::onnx

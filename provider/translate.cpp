#include "translate.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>
#include <utility>

#include "tilewright/error.h"
#include "tilewright/utf8.h"

namespace tilewright::provider {
namespace {

/// An optional input or output that is left out is null.
Values given_ones(Values values) {
  std::erase_if(values, [](Ort::ConstValueInfo value) { return value == nullptr; });
  return values;
}

std::vector<std::string> names_of(const Values& values) {
  std::vector<std::string> names;
  for (const auto& value : values) names.push_back(value == nullptr ? "" : value.GetName());
  return names;
}

OnnxTensor borrow(Ort::ConstValue value) {
  const auto type = value.GetTensorTypeAndShapeInfo();
  OnnxTensor tensor{.element_type = type.GetElementType(), .shape = type.GetShape()};
  if (tensor.element_type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) return tensor;
  tensor.bytes = {static_cast<const std::byte*>(value.GetTensorRawData()),
                  value.GetTensorSizeInBytes()};
  return tensor;
}

template <class Item>
Item item_of(Ort::ConstOpAttr attribute) {
  Item item{};
  Ort::ThrowOnError(attribute.GetValue(item));
  return item;
}

template <class Item>
std::vector<Item> list_of(Ort::ConstOpAttr attribute) {
  std::vector<Item> list;
  Ort::ThrowOnError(attribute.GetValueArray(list));
  return list;
}

OnnxTensor tensor_of(Ort::ConstOpAttr attribute) {
  const auto value = std::make_shared<Ort::Value>();
  Ort::ThrowOnError(attribute.GetTensorAttributeAsOrtValue(*value));
  OnnxTensor tensor = borrow(value->GetConst());
  tensor.owner = value;
  return tensor;
}

OnnxAttribute value_of(Ort::ConstOpAttr attribute) {
  switch (attribute.GetType()) {
    case ORT_OP_ATTR_INT: return item_of<std::int64_t>(attribute);
    case ORT_OP_ATTR_FLOAT: return item_of<float>(attribute);
    case ORT_OP_ATTR_STRING: return item_of<std::string>(attribute);
    case ORT_OP_ATTR_INTS: return list_of<std::int64_t>(attribute);
    case ORT_OP_ATTR_FLOATS: return list_of<float>(attribute);
    case ORT_OP_ATTR_STRINGS: return list_of<std::string>(attribute);
    case ORT_OP_ATTR_TENSOR: return tensor_of(attribute);
    default:
      throw Error(ErrorKind::unsupported,
                  fmt::format("the attribute {} cannot be read", attribute.GetName()));
  }
}

/// With no shape, since the host's is only a hint.
OnnxValue type_of(Ort::ConstValueInfo value) {
  OnnxValue type = describe(value);
  type.shape.reset();
  return type;
}

}  // namespace

std::string label_of(Ort::ConstNode node) {
  const std::string name = node.GetName();
  const Values results = results_of(node);
  return name.empty() && !results.empty() ? results[0].GetName() : name;
}

std::set<std::string> labels_in(Ort::ConstGraph graph) {
  std::set<std::string> labels;
  for (const Ort::ConstNode& node : graph.GetNodes()) {
    labels.insert(label_of(node));
    for (const auto& [name, body] : node.GetSubgraphs()) labels.merge(labels_in(body));
  }
  return labels;
}

Values reads_of(Ort::ConstNode node) {
  Values reads = given_ones(node.GetInputs());
  for (const Ort::ConstValueInfo& value : node.GetImplicitInputs()) reads.push_back(value);
  return reads;
}

Values results_of(Ort::ConstNode node) { return given_ones(node.GetOutputs()); }

OnnxValue describe(Ort::ConstValueInfo value) {
  OnnxValue described{.name = value.GetName()};
  const OrtTypeInfo* known = nullptr;
  if (!Ort::Status(Ort::GetApi().GetValueInfoTypeInfo(value, &known)).IsOK()) return described;
  const Ort::ConstTypeInfo type(known);
  if (type.GetONNXType() != ONNX_TYPE_TENSOR) return described;
  const auto tensor = type.GetTensorTypeAndShapeInfo();
  described.element_type = tensor.GetElementType();
  if (!tensor.HasShape()) return described;
  std::vector<Extent>& shape = described.shape.emplace();
  const std::vector<const char*> names = tensor.GetSymbolicDimensions();
  for (const std::int64_t size : tensor.GetShape()) {
    shape.push_back(size >= 0 ? Extent(size) : Extent(names[shape.size()]));
  }
  return described;
}

bool fits_a_tensor(const OnnxValue& value) {
  try {
    dtype_from_onnx(value.element_type);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Translator::Translator(Ort::ConstGraph graph, Weights weights)
    : empty_{.path = graph.GetModelPath()}, weights_(weights) {
  for (const auto& [domain, version] : graph.GetOperatorSets()) empty_.opsets[domain] = version;
}

ParsedOnnx Translator::model(const Nodes& nodes, const Values& outputs) {
  ParsedOnnx model = empty_;
  model.graph = graph(nodes, outputs);
  std::set<std::string> defined;
  for (const Ort::ConstNode& each : nodes) {
    for (const Ort::ConstValueInfo& value : reads_of(each)) {
      if (!defined.insert(value.GetName()).second) continue;
      if (value.IsConstantInitializer()) {
        model.graph.initializers.push_back(initializer(value));
      } else {
        model.graph.inputs.push_back(describe(value));
      }
    }
    for (const Ort::ConstValueInfo& value : results_of(each)) defined.insert(value.GetName());
  }
  return model;
}

ParsedOnnx Translator::outline(Ort::ConstNode node) {
  ParsedOnnx model = empty_;
  model.graph = graph({node}, results_of(node));
  std::set<std::string> defined;
  for (const Ort::ConstValueInfo& value : reads_of(node)) {
    if (defined.insert(value.GetName()).second) model.graph.inputs.push_back(type_of(value));
  }
  return model;
}

OnnxGraph Translator::graph(const Nodes& nodes, const Values& outputs) {
  OnnxGraph graph;
  for (const Ort::ConstNode& each : nodes) {
    graph.nodes.push_back(node(each));
    for (const auto& value : results_of(each)) graph.intermediates.push_back(type_of(value));
  }
  for (const Ort::ConstValueInfo& value : outputs) graph.outputs.push_back(type_of(value));
  return graph;
}

OnnxGraph Translator::subgraph(Ort::ConstGraph given) {
  OnnxGraph body = graph(given.GetNodes(), {});
  for (const auto& value : given.GetInputs()) body.inputs.push_back(describe(value));
  for (const auto& value : given.GetOutputs()) body.outputs.push_back(describe(value));
  for (const auto& value : given.GetInitializers()) body.initializers.push_back(initializer(value));
  return body;
}

OnnxNode Translator::node(Ort::ConstNode given) {
  OnnxNode node{.name = given.GetName(),
                .op_type = given.GetOperatorType(),
                .domain = given.GetDomain(),
                .inputs = names_of(given.GetInputs()),
                .outputs = names_of(given.GetOutputs())};
  for (const Ort::ConstOpAttr& attribute : given.GetAttributes()) {
    if (attribute.GetType() == ORT_OP_ATTR_GRAPH) continue;
    node.attributes.emplace(attribute.GetName(), value_of(attribute));
  }
  for (const auto& [name, body] : given.GetSubgraphs()) {
    node.attributes.emplace(name, std::make_shared<const OnnxGraph>(subgraph(body)));
  }
  return node;
}

OnnxTensor Translator::initializer(Ort::ConstValueInfo value) {
  Ort::ExternalInitializerInfo external(nullptr);
  Ort::ThrowOnError(value.GetExternalInitializerInfo(external));
  if (external != nullptr) {
    const auto type = value.TypeInfo().GetTensorTypeAndShapeInfo();
    return {.name = value.GetName(),
            .element_type = type.GetElementType(),
            .shape = type.GetShape(),
            .location = to_utf8(external.GetFilePath()),
            .offset = static_cast<std::uint64_t>(external.GetFileOffset())};
  }
  Ort::ConstValue contents;
  Ort::ThrowOnError(value.GetInitializer(contents));
  OnnxTensor tensor = borrow(contents);
  tensor.name = value.GetName();
  if (weights_ == Weights::borrowed || tensor.bytes.empty()) return tensor;
  auto& copy = copies_[tensor.bytes.data()];
  if (copy == nullptr || copy->size() != tensor.bytes.size()) {
    copy = std::make_shared<const std::vector<std::byte>>(tensor.bytes.begin(), tensor.bytes.end());
  }
  tensor.bytes = *copy;
  tensor.owner = copy;
  return tensor;
}

}  // namespace tilewright::provider

// From the host's nodes to Tilewright's.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "host.h"
#include "tilewright/onnx.h"

namespace tilewright::provider {

using Nodes = std::vector<Ort::ConstNode>;
using Values = std::vector<Ort::ConstValueInfo>;

/// As Tilewright's errors and options name a node: by its first output if it has no name.
std::string label_of(Ort::ConstNode node);

/// Those of the nodes of a graph, and of its subgraphs.
std::set<std::string> labels_in(Ort::ConstGraph graph);

/// The values that a node reads, with those that its subgraphs do, and the values that it makes.
Values reads_of(Ort::ConstNode node);
Values results_of(Ort::ConstNode node);

/// The element type is 0 if it is not a tensor.
OnnxValue describe(Ort::ConstValueInfo value);

/// Whether a Tensor can hold it, as it must for the host to hand it to us or take it from us.
bool fits_a_tensor(const OnnxValue& value);

/// Makes models of some of a graph's nodes.
class Translator {
 public:
  /// Weights in external files are always read from there. Others are the host's, which it frees
  /// once we have compiled their readers.
  enum class Weights : std::uint8_t { borrowed, copied };

  Translator(Ort::ConstGraph graph, Weights weights);

  /// `nodes` are in topological order. What they read from elsewhere becomes an initializer if it
  /// is constant, and otherwise an input.
  ParsedOnnx model(const Nodes& nodes, const Values& outputs);

  /// The same for one node, all of whose reads are inputs.
  ParsedOnnx outline(Ort::ConstNode node);

 private:
  OnnxGraph graph(const Nodes& nodes, const Values& outputs);
  OnnxGraph subgraph(Ort::ConstGraph given);
  OnnxNode node(Ort::ConstNode given);
  OnnxTensor initializer(Ort::ConstValueInfo value);

  ParsedOnnx empty_;
  Weights weights_;

  /// By the host's address, so that models which share a weight share its copy.
  std::map<const std::byte*, std::shared_ptr<const std::vector<std::byte>>> copies_;
};

}  // namespace tilewright::provider

// What the importer tells a Node about its place in the model.
#pragma once

#include <functional>
#include <optional>

#include "onnx/node.h"
#include "onnx/proto.h"

namespace tilewright::onnx {

struct Site {
  const NodeProto& proto;
  Attributes attributes;  ///< With a function's references to its caller's resolved.
  const ReadBack& read_back;
  Hash serial = 0;
  bool is_replayed = false;  ///< It is within a body that `lower_replayed` was given.

  /// The results of one of the node's subgraphs, lowered once to serve every trip of a loop.
  /// Nothing if it would have to pause.
  std::function<std::optional<Data>(const GraphProto& body, Data arguments)> lower_replayed = {};
};

}  // namespace tilewright::onnx

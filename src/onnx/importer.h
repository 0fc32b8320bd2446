// Lowering ONNX graphs to primitives.
#pragma once

#include <memory>

#include "graph/tracer.h"
#include "onnx/proto.h"

namespace tilewright::onnx {

/// Starts to lower a linked graph, which must outlive the result.
std::unique_ptr<Tracer> import_graph(const GraphProto& graph, Values arguments,
                                     const Limits& limits);

}  // namespace tilewright::onnx

// Operators with subgraphs.
#include "onnx/operator.h"

namespace tilewright::onnx {
namespace {

Outcome branch_taken(const Node& node) {
  return Call{&node.graph(node.known_integer(0) != 0 ? "then_branch" : "else_branch")};
}

constexpr Operator kOperators[] = {
    {.name = "If", .lower = branch_taken},
};

}  // namespace

OperatorTable control_flow_operators() { return kOperators; }

}  // namespace tilewright::onnx

#include <unordered_map>

#include "onnx/operator.h"

namespace tilewright::onnx {

// Each is defined by the file of that name under operators/.
OperatorTable activation_operators();
OperatorTable constant_operators();
OperatorTable control_flow_operators();
OperatorTable elementwise_operators();
OperatorTable layout_operators();
OperatorTable linear_operators();
OperatorTable normalization_operators();
OperatorTable pooling_operators();
OperatorTable reduction_operators();
OperatorTable sequence_operators();
OperatorTable slicing_operators();

namespace {

std::vector<OperatorTable> tables() {
  return {
      activation_operators(),    constant_operators(), control_flow_operators(),
      elementwise_operators(),   layout_operators(),   linear_operators(),
      normalization_operators(), pooling_operators(),  reduction_operators(),
      sequence_operators(),      slicing_operators(),
  };
}

const std::unordered_multimap<std::string_view, const Operator*>& operators_by_name() {
  static const auto index = [] {
    std::unordered_multimap<std::string_view, const Operator*> rows;
    for (const OperatorTable table : tables()) {
      for (const Operator& row : table) rows.emplace(row.name, &row);
    }
    return rows;
  }();
  return index;
}

}  // namespace

Outcome Lowering::operator()(const Node& node) const {
  if (to_outcome_ != nullptr) return to_outcome_(node);
  if (to_data_ != nullptr) return to_data_(node);
  if (to_value_ != nullptr) return Data{{.tensor = to_value_(node)}};
  return data_of(to_values_(node));
}

const Operator* find_operator(std::string_view domain, std::string_view name, int64_t opset) {
  const Operator* best = nullptr;
  for (auto [entry, end] = operators_by_name().equal_range(name); entry != end; ++entry) {
    const Operator* row = entry->second;
    if (row->domain != domain || row->since_opset > opset) continue;
    if (best == nullptr || row->since_opset > best->since_opset) best = row;
  }
  return best;
}

}  // namespace tilewright::onnx

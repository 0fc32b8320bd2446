#include <unordered_map>

#include "onnx/operator.h"

namespace tilewright::onnx {

// Each is defined by the file of that name under operators/.

namespace {

std::vector<OperatorTable> tables() { return {}; }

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

Data Lowering::operator()(const Node& node) const {
  if (to_data_ != nullptr) return to_data_(node);
  if (to_value_ != nullptr) return {{.tensor = to_value_(node)}};
  Data results;
  for (const Value& result : to_values_(node)) results.push_back({.tensor = result});
  return results;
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

#include "graph/fusion/result_copies.h"

namespace tilewright {
namespace {

/// Makes the group's root row-major, if that is free. Maps can write any layout, and their readers
/// count only on which axis is innermost.
bool store_as_result(const Group& group, Storage& storage) {
  const Value& value = group.root;
  const Order wanted = row_major(value.rank());
  if (value->is_constant || storage.dtype != value.dtype()) return false;
  if (is_row_major(value.shape(), storage.order)) return true;
  if (group.main_op || group.rows ||
      innermost_axis(value.shape(), storage.order) != innermost_axis(value.shape(), wanted))
    return false;
  storage.order = wanted;
  return true;
}

}  // namespace

Values drop_result_copies(Fusion& fusion, Values results) {
  std::unordered_map<Hash, const Group*> unclaimed;  // By their roots.
  for (const Group& group : fusion.groups) unclaimed[group.root.hash()] = &group;
  for (const Value& result : results) unclaimed.erase(result.hash());
  for (Value& result : results) {
    if (result->primitive != Primitive::map || result->inputs.size() != 1) continue;
    const auto source = unclaimed.find(result->inputs[0].hash());
    if (source == unclaimed.end() ||
        !store_as_result(*source->second, fusion.stored.at(source->first)))
      continue;
    fusion.stored.erase(result.hash());
    result = source->second->root;
    unclaimed.erase(source);
  }
  std::erase_if(fusion.groups,
                [&](const Group& group) { return !fusion.stored.contains(group.root.hash()); });
  return results;
}

}  // namespace tilewright

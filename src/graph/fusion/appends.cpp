#include "graph/fusion/appends.h"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/chunks.h"
#include "graph/fusion/attention.h"
#include "graph/ops/shapes.h"

namespace tilewright {
namespace {

using Buffers = std::map<Hash, Value>;

/// The stored values that `roots` read, themselves or through what is inlined in them. It does not
/// look behind `opaque`.
Buffers buffers_behind(Values roots, const StoredValues& stored, const Value& opaque = {}) {
  Buffers buffers;
  std::unordered_set<Hash> seen;
  if (opaque) seen.insert(opaque.hash());
  while (!roots.empty()) {
    const Value value = std::move(roots.back());
    roots.pop_back();
    if (!seen.insert(value.hash()).second) continue;
    if (stored.contains(value.hash())) {
      buffers.emplace(value.hash(), value);
    } else {
      roots.insert(roots.end(), value->inputs.begin(), value->inputs.end());
    }
  }
  return buffers;
}

/// Whether `value` at `position` reads the storage of `append` in no row but `row`.
bool reads_only(const Expr& row, const NewRows& append, const Value& value,
                const Position& position, const StoredValues& stored) {
  if (value.hash() == append.storage.hash()) return position[append.axis].same(row);
  if (!buffers_behind({value}, stored).contains(append.storage.hash())) return true;
  bool holds = true;
  body_at(value, position, [&](const Value& input, const Position& at, const Expr&) {
    holds = holds && reads_only(row, append, input, at, stored);
    return make(Op::read, input.dtype(), joined(Exprs{true}, at));
  });
  return holds;
}

/// Whether the group reads the storage only for its attention's keys and values, a row for each.
bool rows_are_keys(const NewRows& append, const Group& group, const StoredValues& stored) {
  const Value& attention = group.main_op;
  Values others = joined(Values{attention->inputs[0]}, part<Value>(attention->inputs, 3));
  if (group.root.hash() != attention.hash()) others = joined(others, Values(group.root->inputs));
  if (buffers_behind(others, stored, attention).contains(append.storage.hash())) return false;
  return std::ranges::all_of(std::array{1, 2}, [&](int input) {
    const Value& operand = attention->inputs[input];
    const Position at = axes_of(operand.shape());
    return reads_only(at.end()[-input], append, operand, at, stored);
  });
}

std::vector<NewRows> caches_of(const Value& attention, const StoredValues& stored) {
  std::vector<NewRows> caches;
  for (const int input : {1, 2}) {
    for (const auto& [hash, value] : buffers_behind({attention->inputs[input]}, stored)) {
      const auto is_it = [&](const NewRows& other) { return other.storage.hash() == value.hash(); };
      const std::optional<NewRows> append = new_rows_of(value);
      if (append && std::ranges::none_of(caches, is_it)) caches.push_back(*append);
    }
  }
  return caches;
}

double bindings_for(const Value& value, const Capabilities& caps) {
  if (value->primitive == Primitive::input && new_rows_of(value)) return 1;
  return count_chunks(widened(value.dtype()), value.shape(), caps);
}

/// Whether the kernel of `group` could also read `more`, and still have a binding for its sizes.
bool has_bindings(const Group& group, const Values& more, const StoredValues& stored,
                  const Capabilities& caps) {
  double bindings = bindings_for(group.root, caps) + 1;
  for (const auto& [hash, value] : buffers_behind(joined(more, Values(group.root->inputs)), stored))
    bindings += bindings_for(value, caps);
  return bindings <= caps.max_bindings;
}

void absorb(Group& group, const Group& other) {
  // The attention must see the new rows as they are stored.
  group.shared.insert(other.root.hash());
  group.shared.insert(other.shared.begin(), other.shared.end());
  group.exact.insert(other.exact.begin(), other.exact.end());
  for (const std::string& node : other.nodes) {
    if (std::ranges::count(group.nodes, node) == 0) group.nodes.push_back(node);
  }
}

}  // namespace

void fuse_appends(Fusion& fusion, const Capabilities& caps) {
  const auto decodes = [](const Group& group) {
    return group.main_op && has_few_queries(group.main_op);
  };
  if (std::ranges::none_of(fusion.groups, decodes)) return;
  StoredValues& stored = fusion.stored;
  std::unordered_map<Hash, int> readers;
  std::unordered_map<Hash, const Group*> makers;
  for (const Group& group : fusion.groups) {
    makers[group.root.hash()] = &group;
    for (const auto& [hash, value] : buffers_behind(group.root->inputs, stored)) ++readers[hash];
  }
  for (Group& group : fusion.groups) {
    if (!decodes(group)) continue;
    std::optional<NewRows> first;
    Values inlined;
    for (const NewRows& append : caches_of(group.main_op, stored)) {
      const auto maker = makers.find(append.rows.hash());
      if (maker == makers.end() || maker->second->main_op || maker->second->rows) continue;
      if (append.count() > kFewQueries) continue;
      if (first && !same_shape({first->start, first->count()}, {append.start, append.count()}))
        continue;
      const Values more = joined(inlined, Values(append.rows->inputs));
      if (readers.at(append.storage.hash()) != 1 || !rows_are_keys(append, group, stored) ||
          !has_bindings(group, more, stored, caps))
        continue;
      absorb(group, *maker->second);
      stored.erase(append.rows.hash());
      first = append;
      inlined = more;
    }
  }
  std::erase_if(fusion.groups,
                [&](const Group& group) { return !stored.contains(group.root.hash()); });
}

std::vector<NewRows> appends_of(const Group& group, const StoredValues& stored) {
  std::vector<NewRows> appends = caches_of(group.main_op, stored);
  std::erase_if(appends,
                [&](const NewRows& append) { return stored.contains(append.rows.hash()); });
  return appends;
}

Values reading_new_rows(const Values& operands, const std::vector<NewRows>& appends,
                        const StoredValues& stored) {
  Carried opaque;
  for (const auto& [hash, storage] : stored) opaque.insert(hash);
  for (const NewRows& append : appends) opaque.erase(append.storage.hash());
  return rewrite_graph(operands, opaque, [&](const Value& value) {
    const std::optional<NewRows> append = new_rows_of(value);
    if (!append) return value;
    return generate(value.shape(), [&](Reader& read, const Position& at) {
      const int axis = append->axis;
      return read(append->rows, replaced(at, axis, at[axis] - append->start.expr()));
    });
  });
}

}  // namespace tilewright

#include "graph/fusion/epilogue.h"

#include <optional>
#include <set>

namespace tilewright {
namespace {

constexpr std::size_t kMaxMaps = 48;

/// The layout, if any, that puts each element of `v` at the address of the element of the epilogue
/// that it reads.
std::optional<Order> matching_order(const std::vector<Vertex>& graph, const Vertex& v,
                                    const Epilogue& epilogue) {
  if (!v.is(Primitive::map)) return std::nullopt;
  std::optional<Order> order;
  for (const Expr& read : v.reads) {
    const auto member = epilogue.find(v.inputs[read.id()]);
    if (member == epilogue.end()) continue;
    const Value& input = graph[member->first].value;
    if (!read.arg(0).is(1) || !input.size().expr().same(v.value.size().expr())) return std::nullopt;
    if (!order) order = order_following(v.value, read, member->second);
    const Position theirs(read.args().begin() + 1, read.args().end());
    const Expr address = address_of(axes_of(v.value.shape()), v.value.shape(), *order);
    if (!address.same(address_of(theirs, input.shape(), member->second))) return std::nullopt;
  }
  return order;
}

}  // namespace

Epilogue find_epilogue(const std::vector<Vertex>& graph, const std::vector<int>& main_ops,
                       const std::function<bool(int, const Order&)>& allowed) {
  Epilogue epilogue;
  std::set<int> waiting;
  for (const int main_op : main_ops) {
    epilogue[main_op] = graph[main_op].order;
    waiting.insert(graph[main_op].users.begin(), graph[main_op].users.end());
  }
  const Epilogue bare = epilogue;
  int last = -1;
  while (!waiting.empty() && epilogue.size() <= kMaxMaps) {
    const int next = waiting.extract(waiting.begin()).value();
    const Vertex& v = graph[next];
    const auto order = matching_order(graph, v, epilogue);
    if (!order || !allowed(next, *order) || (v.users.empty() && !waiting.empty())) break;
    epilogue[next] = *order;
    const bool converts = v.view && v.value.dtype() != v.value->inputs[0].dtype();
    const bool is_for_readers = (v.view && !converts) || v.value->decodes;
    if (waiting.empty() && (!is_for_readers || v.users.empty())) last = next;
    waiting.insert(v.users.begin(), v.users.end());
  }
  if (last < 0) return bare;
  epilogue.erase(epilogue.upper_bound(last), epilogue.end());
  return epilogue;
}

}  // namespace tilewright

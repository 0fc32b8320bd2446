#include "graph/fusion/dataflow.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "core/error.h"

namespace tilewright {
namespace {

constexpr int64_t kTypicalSymbol = 128;

/// What a second load costs, in arithmetic operations.
constexpr double kLoadWork = 4;

constexpr int kMostMapsToFollow = 32;

double own_work(const Vertex& v, const std::vector<Vertex>& graph) {
  const auto is_load = [&](const Expr& read) { return !graph[v.inputs[read.id()]].literal; };
  double work = kLoadWork * static_cast<double>(std::ranges::count_if(v.reads, is_load) -
                                                (v.reads.empty() ? 0 : 1));
  for_each_node({&v.value->body, 1}, [&](const Expr& e) {
    const bool addressing = e.args().empty() || e.arg(0).dtype() == kIndex || e.op() == Op::read;
    if (!addressing && e.op() != Op::cast && e.op() != Op::bit_and) ++work;
  });
  return work;
}

std::optional<Rows> rows_of(const Value& value) {
  if (value->primitive != Primitive::reduce || bytes_of(value.dtype()) > 4) return std::nullopt;
  const Expr read = without_casts(value->body);
  if (read.op() != Op::read || !read.arg(0).is(1)) return std::nullopt;
  Rows rows{.shape = value->inputs[read.id()].shape(), .reduced = {}};
  if (std::ssize(rows.shape) != value.rank()) return std::nullopt;
  std::unordered_set<int> seen;
  for (int axis = 0; axis < value.rank(); ++axis) {
    const Expr& index = read.arg(1 + axis);
    const bool whole = index.op() == Op::axis && index.node().bound.same(rows.shape[axis].expr()) &&
                       seen.insert(index.id()).second;
    rows.reduced.push_back(whole && index.id() >= value.rank());
    if (!rows.reduced.back() && !(whole && index.id() == axis) && !rows.shape[axis].is(1))
      return std::nullopt;
  }
  const bool complete = same_shape(rows.reduced_shape(), value.shape()) &&
                        rows.length().expr().same(product(value->window).expr());
  return complete ? std::optional(rows) : std::nullopt;
}

/// How far apart neighbours along `axis` of a vertex are in the memory that they come from, if the
/// nearest maps before it tell.
std::optional<Dim> source_stride(const std::vector<Vertex>& graph, const Vertex& start, int axis) {
  const Vertex* v = &start;
  Position here(v->value.rank(), 0);
  Position next = here;
  next[axis] = 1;
  for (int depth = 0; v->is(Primitive::map) && !v->value->contiguous; ++depth) {
    if (depth == kMostMapsToFollow || !v->main_read.defined()) return std::nullopt;
    for (Position* position : {&here, &next}) {
      const Exprs& indices = v->main_read.args();
      Position source(indices.begin() + 1, indices.end());
      for (Expr& index : source) index = substituted(index, *position);
      *position = std::move(source);
    }
    v = &graph[v->inputs[v->main_read.id()]];
  }
  const Shape& shape = v->value.shape();
  const Expr stride = address_of(next, shape, v->order) - address_of(here, shape, v->order);
  return stride.node().uniform ? std::optional(Dim(stride)) : std::nullopt;
}

/// An Order cannot describe axes that were merged out of their order in memory. So when a view
/// splits them again, as after a group normalisation, the order comes from their source.
void restore_order(Vertex& view, const std::vector<Vertex>& graph) {
  if (view.value.rank() <= view.value->inputs[0].rank()) return;
  std::vector<double> strides(view.value.rank(), HUGE_VAL);
  for (int axis = 0; axis < view.value.rank(); ++axis) {
    if (view.value.dim(axis).is(1)) continue;
    const std::optional<Dim> stride = source_stride(graph, view, axis);
    if (!stride || typical(*stride) <= 0) return;
    strides[axis] = typical(*stride);
  }
  Order order = view.order;
  std::ranges::stable_sort(order, std::greater(), [&](int axis) { return strides[axis]; });
  if (innermost_axis(view.value.shape(), order) != innermost_axis(view.value.shape(), view.order))
    view.order = std::move(order);
}

/// Whether one kernel can reduce `rows` with the maps around them, and still fill the device.
bool suit_one_kernel(const Rows& rows, const Vertex& v, const std::vector<Vertex>& graph) {
  const Dim length = rows.length();
  if (length.is_constant() && length <= longest_row(false)) return true;
  bool contiguous = false;
  for (int axis = 0; axis < v.value.rank(); ++axis) {
    if (rows.reduced[axis])
      contiguous |= source_stride(graph, graph[v.inputs[0]], axis).value_or(1).is(1);
  }
  return length <= longest_row(contiguous) || (contiguous && v.value.size() >= kManyRows);
}

/// A concatenation has all the bytes of its parts, which may be slices of one constant.
void add_up_parts(Vertex& v, const std::vector<Vertex>& graph) {
  if (std::ranges::any_of(v.reads, [](const Expr& read) { return read.arg(0).is(1); })) return;
  double bytes = 0;
  for (const int input : v.inputs) {
    const Vertex& part = graph[input];
    bytes += std::min(part.source_bytes, part.elements * bytes_of(part.value.dtype()));
  }
  v.source_bytes = std::max(v.source_bytes, bytes);
}

void describe_body(Vertex& v, const std::vector<Vertex>& graph) {
  v.reads = reads_of(v.value);
  v.view = is_view(v.value);
  const auto weight = [&](const Expr& read) {
    const int input = v.inputs[read.id()];
    return std::pair(std::min(graph[input].elements, graph[input].source_elements), input);
  };
  if (!v.reads.empty()) v.main_read = std::ranges::max(v.reads, {}, weight);
  if (v.main_read.defined() && !v.value->contiguous && !v.is(Primitive::attention))
    v.order = order_following(v.value, v.main_read, graph[v.inputs[v.main_read.id()]].order);
  if (v.view && !v.value->contiguous) restore_order(v, graph);
  if (v.is(Primitive::map)) {
    v.work = v.view ? 0 : own_work(v, graph);
    add_up_parts(v, graph);
    v.source_elements = 0;
    for (const int input : v.inputs)
      v.source_elements = std::max(v.source_elements, graph[input].source_elements);
  } else if (std::optional<Rows> rows = rows_of(v.value);
             rows && suit_one_kernel(*rows, v, graph)) {
    v.rows = std::move(rows);
  }
}

}  // namespace

Values topological_order(const Values& roots, const Carried& carried) {
  Values order;
  std::unordered_set<Hash> seen;
  std::vector<std::pair<Value, std::size_t>> path;  // Each with its next input to visit.
  const auto enter = [&](const Value& value) {
    if (!seen.insert(value.hash()).second) return;
    path.emplace_back(value, carried.contains(value.hash()) ? value->inputs.size() : 0);
  };
  for (const Value& root : roots) {
    for (enter(root); !path.empty();) {
      auto& [value, next] = path.back();
      if (next < value->inputs.size()) {
        enter(value->inputs[next++]);
      } else {
        order.push_back(std::move(value));
        path.pop_back();
      }
    }
  }
  return order;
}

Values rewrite_graph(const Values& roots, const Carried& carried,
                     const std::function<Value(const Value&)>& rule) {
  std::unordered_map<Hash, Value> replaced;
  const auto is_replaced = [&](const Value& value) { return replaced.contains(value.hash()); };
  const auto updated = [&](Values values) {
    for (Value& value : values) {
      if (is_replaced(value)) value = replaced.at(value.hash());
    }
    return values;
  };
  for (const Value& original : topological_order(roots, carried)) {
    if (carried.contains(original.hash())) continue;
    Value value = original;
    if (std::ranges::any_of(original->inputs, is_replaced)) {
      Value::Node node = original.node();
      node.inputs = updated(node.inputs);
      value = Value(std::move(node));
    }
    value = rule(value);
    if (value.hash() == original.hash()) continue;
    if (original->origin) attribute(value, original->origin);
    replaced[original.hash()] = value;
  }
  return updated(roots);
}

double typical(const Dim& dim) {
  if (dim.is_constant()) return static_cast<double>(dim.present());
  const std::vector<int64_t> values(dim.expr().node().symbols->values().size(), kTypicalSymbol);
  try {
    const int64_t size = evaluate(dim.expr(), values);
    return static_cast<double>(size > 1 ? size : kTypicalSymbol);
  } catch (const Error&) {  // A product of many symbols overflows, though no real size does.
    return INT32_MAX;
  }
}

double typical(const Shape& shape) {
  double elements = 1;
  for (const Dim& dim : shape) elements *= typical(dim);
  return elements;
}

bool is_elementwise(const Value& value, const Expr& read) {
  const Value& input = value->inputs[read.id()];
  if (!read.arg(0).is(1) || input.rank() != value.rank()) return false;
  for (int axis = 0; axis < value.rank(); ++axis) {
    const Expr& index = read.arg(1 + axis);
    const bool follows = index.op() == Op::axis && index.id() == axis &&
                         input.dim(axis).expr().same(value.dim(axis).expr());
    if (!follows && !input.dim(axis).is(1)) return false;
  }
  return true;
}

Shape Rows::reduced_shape() const {
  Shape result = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis]) result[axis] = 1;
  }
  return result;
}

Dim Rows::length() const {
  Dim length = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis]) length = length * shape[axis];
  }
  return length;
}

std::vector<Vertex> analyse(const Values& roots, const Carried& carried) {
  std::vector<Vertex> graph;
  std::unordered_map<Hash, int> numbers;
  for (const Value& value : topological_order(roots, carried)) {
    const int number = static_cast<int>(graph.size());
    numbers[value.hash()] = number;
    Vertex v{.value = value, .elements = typical(value.shape()), .order = row_major(value.rank())};
    v.source_elements = v.elements;
    const bool is_constant = value->primitive == Primitive::constant;
    v.literal = is_constant && value.size().is(1);
    v.leaf = is_constant || value->primitive == Primitive::input || carried.contains(value.hash());
    v.source_bytes = static_cast<double>(value->data.bytes.size());
    if (!v.leaf) {
      for (const Value& input : value->inputs) {
        Vertex& source = graph[v.inputs.emplace_back(numbers.at(input.hash()))];
        source.users.push_back(number);
        v.source_bytes = std::max(v.source_bytes, source.source_bytes);
      }
      if (value->body.defined()) describe_body(v, graph);
    }
    graph.push_back(std::move(v));
  }
  return graph;
}

}  // namespace tilewright

// The second half of fusion: gathering the groups, and choosing how each root is stored.
#include "graph/fusion/fusion.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "graph/fusion/materialization.h"

namespace tilewright {
namespace {

/// A smaller table saves little as f16, and is as likely to hold numbers that must stay exact.
constexpr double kLeastEmbedding = 1 << 17;

/// An ordinary size for the result of a product. If an epilogue takes it beyond f16, that is stored
/// in f32.
constexpr double kModestProduct = 256;

/// `e` without the changes of sign and of floating type around it, which keep a number whole.
Expr without_sign_and_width(const Expr& e) {
  const bool keeps = e.op() == Op::negate || (e.op() == Op::cast && is_float(e.dtype()));
  return keeps ? without_sign_and_width(e.arg(0)) : e;
}

bool makes_whole(const Expr& e) {
  return e.op() == Op::floor || e.op() == Op::round ||
         (e.op() == Op::cast && is_integer(e.dtype()));
}

bool rounds(const Expr& e) { return makes_whole(e) || e.op() == Op::nearest; }

bool is_approximate(const Expr& e) {
  return e.dtype() == f32 && (e.op() == Op::divide || e.op() == Op::sqrt);
}

class Grouper {
 public:
  Grouper(std::vector<Vertex> graph, const Capabilities& caps, const FusionOptions& options)
      : graph_(std::move(graph)),
        decisions_(materialize(graph_, caps, options)),
        caps_(caps),
        options_(options) {}

  Fusion run() {
    for (int i = 0; i < std::ssize(graph_); ++i) {
      const Vertex& v = graph_[i];
      decisions_[i].stored =
          decisions_[i].stored || (v.value->contiguous && !v.leaf && needs_copy(i));
      if (!decisions_[i].stored) continue;
      if (v.leaf) {
        fusion_.stored[v.value.hash()] = {is_embedding(v) && may_narrow(i) ? f16 : v.value.dtype(),
                                          v.order};
      } else {
        fusion_.groups.push_back(gather(i));
        fusion_.stored[v.value.hash()] = storage(i, fusion_.groups.back());
      }
    }
    return std::move(fusion_);
  }

 private:
  bool is_named(int i) const {
    const auto& origin = graph_[i].value->origin;
    return origin && options_.f32_nodes.contains(origin->name);
  }

  /// Whether this vertex must stay f32: the user named it or one that reads it, or it is the mask
  /// of an attention, whose very large values must not saturate.
  bool is_held(int i) const {
    return is_named(i) || std::ranges::any_of(graph_[i].users, [&](int number) {
             const Vertex& user = graph_[number];
             const bool masks = user.is(Primitive::attention) &&
                                std::count(user.inputs.begin() + 3, user.inputs.end(), i) > 0;
             return masks || (user.view ? is_held(number) : is_named(number));
           });
  }

  bool may_narrow(int i) const {
    return options_.half && graph_[i].value.dtype() == f32 && !graph_[i].users.empty() &&
           !is_held(i);
  }

  /// Whether it is a large table of weights, whose rows are picked by data.
  bool is_embedding(const Vertex& v) const {
    const auto looks_up = [&](int user) {
      return std::ranges::any_of(graph_[user].reads, [&](const Expr& read) {
        bool by_data = false;
        for_each_node(read.args(), [&](const Expr& e) { by_data |= e.op() == Op::read; });
        return by_data && &graph_[graph_[user].inputs[read.id()]] == &v;
      });
    };
    return v.value->primitive == Primitive::constant && v.value.rank() == 2 &&
           v.elements >= kLeastEmbedding && std::ranges::any_of(v.users, looks_up);
  }

  /// Whether a `contiguous` must copy, because its source does not already have that layout.
  bool needs_copy(int i) const {
    const Vertex& v = graph_[i];
    if (decisions_[i].epilogue_order || v.reads.empty()) return false;
    if (v.value->is_constant && (v.source_bytes == 0 || !worth_folding(v))) return false;
    if (v.value->is_constant && may_narrow(i)) return true;

    // Follow a step along the last axis down through the views.
    const int last = innermost_axis(v.value.shape(), v.order);
    if (last < 0) return false;
    Position here(v.value.rank(), 0);
    Position next = here;
    next[last] = 1;
    for (; !decisions_[i].stored; i = graph_[i].inputs[0]) {
      const Vertex& view = graph_[i];
      if (!view.view || !view.reads[0].arg(0).is(1)) return true;
      here = source_position(view.value, here);
      next = source_position(view.value, next);
    }
    const Value& source = graph_[i].value;
    const Order& order = fusion_.stored.at(source.hash()).order;
    return !(address_of(next, source.shape(), order) - address_of(here, source.shape(), order))
                .is(1);
  }

  static Position source_position(const Value& view, const Position& position) {
    Position found;
    body_at(view, position, [&](const Value& input, const Position& at, const Expr&) {
      found = at;
      return integer_constant(input.dtype(), 0);
    });
    return found;
  }

  /// The vertices that are inlined in the kernel of `root`, and that itself.
  std::set<int> members(int root) const {
    std::set<int> found{root};
    for (std::vector<int> pending{root}; !pending.empty();) {
      const Vertex& v = graph_[pending.back()];
      pending.pop_back();
      for (const int input : v.inputs) {
        if (!decisions_[input].stored && found.insert(input).second) pending.push_back(input);
      }
    }
    return found;
  }

  /// Whether a map that reads this vertex, directly or through views, ends in such an operation.
  bool has_reader(int i, bool (*operation)(const Expr&)) const {
    return std::ranges::any_of(graph_[i].users, [&](int user) {
      if (!graph_[user].is(Primitive::map)) return false;
      const Expr last = without_sign_and_width(graph_[user].value->body);
      return last.op() == Op::read ? has_reader(user, operation) : operation(last);
    });
  }

  /// Whether several of the model's nodes read a view. One node may well read its input twice.
  bool fans_out(int i) const {
    const Vertex& v = graph_[i];
    return v.view && std::ranges::any_of(v.users, [&](int user) {
             return graph_[user].value->origin != graph_[v.users[0]].value->origin;
           });
  }

  /// Whether two readers of a vertex could see different values, were it not rounded.
  bool is_shared(int i) const {
    const Vertex& v = graph_[i];
    const bool is_narrow = is_16_bit_float(v.value.dtype());
    if (is_narrow && has_reader(i, rounds)) return true;
    // Nothing but the kernel that computes an epilogue reads it.
    if (decisions_[i].epilogue_order && !decisions_[i].stored) return false;
    if (v.users.size() > 1) return true;
    // Each plan computes a constant for itself, so its other readers may be out of sight. A
    // product may keep more digits of its weights, which it would otherwise round one by one.
    return is_narrow && ((v.value->is_constant && !decisions_[i].operand) || fans_out(v.users[0]));
  }

  Group gather(int root) const {
    Group group{.root = graph_[root].value};
    for (const int i : members(root)) {
      const Vertex& v = graph_[i];
      if (v.leaf) continue;
      for (const int input : v.inputs) {
        if (is_shared(input)) group.shared.insert(graph_[input].value.hash());
      }
      const auto& origin = v.value->origin;
      const bool named =
          origin && (!v.view || i == root) && (v.value->is_constant == group.root->is_constant);
      if (named &&
          std::find(group.nodes.begin(), group.nodes.end(), origin->name) == group.nodes.end()) {
        group.nodes.push_back(origin->name);
      }
      if (v.is(Primitive::map)) {
        if (is_approximate(v.value->body) && has_reader(i, makes_whole))
          group.exact.insert(v.value.hash());
        continue;
      }
      const std::optional<Order>& order = decisions_[i].epilogue_order;
      if (order && group.main_op) {
        ensure(!group.sibling, "a main operation has one sibling at most");
        group.sibling = v.value;
      } else if (order) {
        group.main_op = v.value;
        group.main_op_order = *order;

        group.half_operands =
            v.value.dtype() == f16 || (options_.half && v.value.dtype() == f32 && !is_named(i));
      } else {
        group.reductions.push_back(v.value);
        group.rows = v.rows;
      }
    }
    return group;
  }

  /// Whether the maps in the epilogue of a product, such as a square or an exponential, take a
  /// modest result out of f16's range. Whatever else they read is taken to be 1.
  bool amplifies(int root, const Group& group) const {
    std::unordered_map<Hash, Expr> found{
        {group.main_op.hash(), constant(group.main_op.dtype(), kModestProduct)}};
    const auto element = [&](const Value& input, const Position&, const Expr&) {
      const auto known = found.find(input.hash());
      return known != found.end() ? known->second : constant(input.dtype(), 1);
    };
    for (const int i : members(root)) {
      const Value& value = graph_[i].value;
      if (graph_[i].literal && value->primitive == Primitive::constant) {
        found[value.hash()] = constant_at(value.dtype(), value->data.bytes.data());
      } else if (graph_[i].is(Primitive::map)) {
        found[value.hash()] = body_at(value, Position(value.rank(), 0), element);
      }
    }
    return std::fabs(found.at(group.root.hash()).number().value_or(0)) > kLargestF16;
  }

  Storage storage(int i, const Group& group) const {
    const Vertex& v = graph_[i];
    if (v.users.empty()) return {v.value.dtype(), row_major(v.value.rank())};
    const bool contracts = group.main_op && matrix_operands(group.main_op) > 0;
    const bool is_rough = contracts && (group.half_operands || multiplies_bytes(group.main_op));
    const bool narrows = may_narrow(i) && (decisions_[i].operand || v.value->contiguous ||
                                           (is_rough && !amplifies(i, group)));
    Storage chosen{narrows ? f16 : v.value.dtype(), v.order};
    if (group.main_op) chosen.order = decisions_[i].epilogue_order.value_or(v.order);

    // An invocation of a workgroup kernel writes runs of one row, which must be whole words.
    const auto fills_words = [&](const Dim& row) {
      return !caps_.workgroups || divides(elements_per_word(chosen.dtype), row);
    };
    bool wide = (group.main_op && is_sequential(group.main_op)) ||
                (contracts && !fills_words(group.main_op.dim(-1)));
    const bool is_by_rows = group.rows && !group.main_op;
    if (is_by_rows && same_shape(v.value.shape(), group.rows->shape)) {
      chosen.order = rows_innermost(*group.rows, v.order);
      wide = !fills_words(group.rows->length());
    } else if (is_by_rows) {
      wide = true;  // A statistic, such as a mean of squares, may be too large for f16.
    }
    if (wide) chosen.dtype = widened(v.value.dtype());
    return chosen;
  }

  std::vector<Vertex> graph_;
  std::vector<Materialization> decisions_;
  const Capabilities& caps_;
  const FusionOptions& options_;
  Fusion fusion_;
};

}  // namespace

Value as_result(const Value& value, int index) {
  Reader reader;
  const Expr body = reader(value, axes_of(value.shape()));
  return Value({.type = value.type(),
                .inputs = reader.inputs(),
                .body = body,
                .identity = static_cast<Hash>(index) + 1,
                .origin = value->origin});
}

Fusion fuse(const Values& results, const Carried& carried, const Capabilities& caps,
            const FusionOptions& options) {
  return Grouper(analyse(results, carried), caps, options).run();
}

}  // namespace tilewright

#include "graph/fusion/attention.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/math.h"
#include "graph/chunks.h"
#include "graph/host_values.h"
#include "graph/ops.h"

namespace tilewright {
namespace {

/// How many maps may lie between two parts of the pattern.
constexpr int kMostMaps = 12;

constexpr int kWideHead = 128;
constexpr int kWidestHead = 256;
constexpr int kLeastBindings = 8;

bool mentions_axis(const Expr& e, int axis) {
  bool found = false;
  for_each_node({&e, 1},
                [&](const Expr& part) { found |= part.op() == Op::axis && part.id() == axis; });
  return found;
}

/// Whether `value` may change along `axis`. Exports expand masks long before they add them.
bool varies(const Value& value, int axis, int depth = kMostMaps) {
  if (value->primitive != Primitive::map || depth == 0) return true;
  const Expr body = body_at(
      value, axes_of(value.shape()), [&](const Value& input, Position at, const Expr& guard) {
        for (int i = 0; i < input.rank(); ++i) {
          if (mentions_axis(at[i], axis) && !varies(input, i, depth - 1)) at[i] = 0;
        }
        at.insert(at.begin(), guard);
        return make(Op::read, input.dtype(), at, static_cast<int64_t>(input.hash()));
      });
  return mentions_axis(body, axis);
}

/// `value`, with size 1 along the axes where it only repeats itself.
Value compacted(const Value& value) {
  Shape shape = value.shape();
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (!varies(value, axis)) shape[axis] = 1;
  }
  if (same_shape(shape, value.shape())) return value;
  return contiguous(
      generate(shape, [&](Reader& read, const Position& at) { return read(value, at); }));
}

/// `e` without the conversions between float types that wrap it.
Expr unconverted(const Expr& e) {
  const bool converts = e.op() == Op::cast && is_float(e.dtype()) && is_float(e.arg(0).dtype());
  return converts || e.op() == Op::nearest ? unconverted(e.arg(0)) : e;
}

class Matcher {
 public:
  Matcher(const Value& product, const Carried& carried)
      : product_(product), weights_(product->inputs[0]), carried_(carried), rank_(product.rank()) {}

  /// No value if the product is not the end of an attention.
  Value match() {
    const Value peak = find_behind(weights_, [](const Value& v) {
      return v->primitive == Primitive::reduce &&
             (v->reduction == Reduction::max || v->reduction == Reduction::finite_max);
    });
    if (!peak || peak->inputs.size() != 1 || peak->inputs[0].dtype() != f32 ||
        !has_weights_layout(peak->inputs[0]))
      return {};
    const Value& logits = peak->inputs[0];
    const Value scores = find_behind(logits, [&](const Value& v) {
      return v->primitive == Primitive::contraction && has_weights_layout(v);
    });
    if (!scores) return {};
    for (const Dim& width : {scores->inputs[0].dim(-1), product_.dim(-1)}) {
      if (!width.is_constant() || width > kWidestHead) return {};
    }

    // The axes of the attention's body: those of the product, and then the key.
    Position at = axes_of(product_.shape());
    at.back() = axes_of({weights_.dim(-1)}, rank_).front();
    const Value masked = masked_softmax(logits, -1);
    const bool is_masked = depends_on(weights_, masked);
    const Value exponentials = exp(logits - peak);
    const Value plain = exponentials / reduce(Reduction::sum, exponentials, {-1});
    const Expr weight = unconverted(expand(weights_, at, is_masked ? masked : plain));
    const bool replaces_nan = is_nan_replaced(weight);
    if (failed_ || !keeps_axes(at) || !(replaces_nan || weight.same(attention_score()))) return {};
    const Expr logit = expand(logits, std::exchange(found_, {}), scores);
    if (failed_ || !keeps_axes(at) || std::ssize(reader_.inputs()) + 5 > kLeastBindings) return {};
    const ZeroRows unless_replaced = is_masked ? ZeroRows::masked : ZeroRows::none;
    return assemble(scores, logit, replaces_nan ? ZeroRows::all : unless_replaced);
  }

 private:
  bool is_open(const Value& value) const { return !carried_.contains(value.hash()); }

  bool has_weights_layout(const Value& value) const {
    return value.rank() >= 2 && value.size().expr().same(weights_.size().expr()) &&
           value.dim(-1).expr().same(weights_.dim(-1).expr());
  }

  /// The nearest value that `wanted` accepts, looking through maps.
  Value find_behind(const Value& start, const std::function<bool(const Value&)>& wanted) const {
    std::unordered_set<Hash> seen;
    Values level{start};
    for (int depth = 0; depth <= kMostMaps; ++depth) {
      for (const Value& value : std::exchange(level, {})) {
        if (!is_open(value) || !seen.insert(value.hash()).second) continue;
        if (wanted(value)) return value;
        if (value->primitive == Primitive::map)
          level.insert(level.end(), value->inputs.begin(), value->inputs.end());
      }
    }
    return {};
  }

  bool depends_on(const Value& value, const Value& goal) const {
    return static_cast<bool>(
        find_behind(value, [&](const Value& v) { return v.hash() == goal.hash(); }));
  }

  /// An element of `value`, in terms of the one element of `goal` that it depends on, which is at
  /// `found_`, and of reads of what does not depend on `goal`.
  Expr expand(const Value& value, const Position& at, const Value& goal, const Expr& guard = true) {
    if (value.hash() == goal.hash()) {
      if (found_.empty()) found_ = at;
      failed_ |= !guard.is(1) || !is_open(value) ||
                 !std::ranges::equal(at, found_, std::mem_fn(&Expr::same));
      return cast(value.dtype(), attention_score());
    }
    if (value->primitive == Primitive::constant && value.size().is(1) && guard.is(1))
      return constant_at(value.dtype(), value->data.bytes.data());
    if (!depends_on(value, goal)) return reader_(compacted(value), at, guard);
    return body_at(value, at, [&](const Value& input, const Position& inner, const Expr& own) {
      return expand(input, inner, goal, guard & own);
    });
  }

  static bool is_nan_replaced(const Expr& e) {
    return e.op() == Op::select && e.arg(1).is(0) && e.arg(0).same(is_nan(e.arg(2))) &&
           unconverted(e.arg(2)).same(attention_score());
  }

  /// Whether what was found last is of the same query and key as its weight, in a batch that
  /// depends on no data.
  bool keeps_axes(const Position& at) const {
    const auto is_batch = [&](const Expr& index) {
      bool reads = false;
      for_each_node({&index, 1}, [&](const Expr& e) { reads |= e.op() == Op::read; });
      return !reads && !mentions_axis(index, rank_ - 2) && !mentions_axis(index, rank_);
    };
    return !found_.empty() && found_.back().same(at.back()) &&
           found_.end()[-2].same(at.end()[-2]) &&
           std::all_of(found_.begin(), found_.end() - 2, is_batch);
  }

  /// `value` without the constant factors that it has last been multiplied by. They go to `factor`.
  Value unscaled(const Value& value, Expr& factor) const {
    if (value->primitive != Primitive::map || !is_open(value)) return value;
    Value::Node node = value.node();
    if (value->body.op() == Op::multiply && value->body.arg(0).op() == Op::read) {
      const Expr& by = value->body.arg(1);
      const bool is_scalar = by.op() == Op::read && by.arg(0).is(1) &&
                             value->inputs[by.id()]->is_constant &&
                             value->inputs[by.id()].size().is(1);
      const auto known = is_scalar ? host_elements(value->inputs[by.id()], {}) : std::nullopt;
      const Expr scale = known ? known->front() : by;
      if (!scale.is_constant()) return value;
      factor = factor * cast(f32, scale);
      node.body = value->body.arg(0);
      node.inputs.resize(1);
    } else if (!is_view(value) || !is_float(value->inputs[0].dtype())) {
      return value;
    }
    node.inputs[0] = unscaled(value->inputs[0], factor);
    return Value(std::move(node));
  }

  Value assemble(const Value& scores, const Expr& logit, ZeroRows zero_rows) const {
    Expr factor = 1.0F;
    const auto operand = [&](int input) {
      const Value source = unscaled(scores->inputs[input], factor);
      const Shape shape =
          joined(part(product_.shape(), 0, rank_ - 2), Shape{source.dim(-2), source.dim(-1)});
      return generate(shape, [&](Reader& read, const Position& at) {
        Position inner;
        for (const Expr& index : std::span(found_).first(found_.size() - 2))
          inner.push_back(substituted(index, at));
        return read(source, joined(inner, Position{at.end()[-2], at.back()}));
      });
    };
    const Values inputs =
        joined(Values{operand(0), operand(1), product_->inputs[1]}, reader_.inputs());
    const Expr body = Rewriter([&](const Expr& e, const Exprs& args) -> Expr {
      if (e.same(attention_score())) return e * factor;
      return e.op() == Op::read ? make(Op::read, e.dtype(), args, e.id() + 3) : Expr();
    })(logit);
    return Value({.primitive = Primitive::attention,
                  .type = product_.type(),
                  .inputs = inputs,
                  .body = body,
                  .window = {weights_.dim(-1)},
                  .zero_rows = zero_rows,
                  .origin = product_->origin});
  }

  const Value& product_;
  const Value& weights_;
  const Carried& carried_;
  int rank_;
  Reader reader_;
  Position found_;
  bool failed_ = false;
};

/// Whether tiles of the queries are too few to fill a device while each walks through very many
/// keys, and their scores few enough to store. The keys must then be spread over the device.
bool has_mostly_keys(const Value& attention) {
  constexpr int64_t kManyKeys = 4096;
  constexpr int64_t kMostStoredScores = 1 << 25;
  const Expr queries = product(part(attention.shape(), 0, attention.rank() - 1)).expr();
  const Expr keys = attention->window[0].expr();
  return Dim::holds((queries <= kManyRows) & (keys >= kManyKeys) &
                    (queries * keys <= kMostStoredScores));
}

bool may_be_attention(const Value& value) {
  return value->primitive == Primitive::contraction &&
         (value.dtype() == f32 || value.dtype() == f16);
}

/// Whether there are bindings for all the chunks of what it reads and writes, at the present sizes.
/// A view may be larger than what it reads, so this errs towards no.
bool has_bindings(const Value& attention, const Capabilities& caps) {
  double bindings = 0;
  for (const Value& value : joined(Values{attention}, Values(attention->inputs)))
    bindings += count_chunks(value.dtype(), value.shape(), caps);
  return bindings <= caps.max_bindings;
}

/// A head that is wider than kWideHead leaves room for only small tiles, which in registers are far
/// slower than two products. On matrices they are quicker up to kWidestQuickHead, and beyond that
/// they are worth their time only if the scores would take much memory.
bool suits_tiles(const Value& attention, const Capabilities& caps, bool half) {
  constexpr int kWidestQuickHead = 192;
  constexpr int64_t kManyScores = 1 << 27;
  const Dim head = max(attention->inputs[0].dim(-1), attention.dim(-1));
  if (head > widest_tiled_head(caps) || has_mostly_keys(attention)) return false;
  if (head <= kWideHead) return true;
  const Dim scores = attention.size() / attention.dim(-1) * attention->window[0];
  return (half || attention.dtype() == f16) && (head <= kWidestQuickHead || scores > kManyScores);
}

}  // namespace

Expr attention_score() {
  return make_raw({.op = Op::variable, .dtype = f32, .id = -1, .name = "score"});
}

bool has_few_queries(const Value& value) {
  if (value->primitive != Primitive::attention) return false;
  // A number that changes between runs is guarded only where tiles would leave the device idle.
  const Dim& queries = value.dim(-2);
  return (queries.is_constant() || has_mostly_keys(value)) && queries <= kFewQueries;
}

int widest_tiled_head(const Capabilities& caps) {
  if (caps.simulates_loops) return 32;  // FXC takes seconds over the tiles of wider heads.
  if (caps.matrix_layout && caps.shared_bytes >= 49152 && caps.subgroup_size <= 32)
    return kWidestHead;
  // A workgroup is whole subgroups, so wide ones need larger tiles.
  return (caps.shared_bytes >= 32768 ? kWideHead : 64) / (caps.subgroup_size > 64 ? 2 : 1);
}

Values fuse_attention(const Values& roots, const Carried& carried, const Capabilities& caps,
                      bool half) {
  if (!caps.workgroups || caps.max_bindings < kLeastBindings) return roots;
  return rewrite_graph(roots, carried, [&](const Value& value) {
    const Value fused = may_be_attention(value) ? Matcher(value, carried).match() : Value();
    if (!fused) return value;
    const bool suits =
        has_few_queries(fused) ? has_bindings(fused, caps) : suits_tiles(fused, caps, half);
    return suits ? fused : value;
  });
}

}  // namespace tilewright

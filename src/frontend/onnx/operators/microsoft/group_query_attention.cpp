// GroupQueryAttention: attention over a key-value cache, in which groups of query heads share a
// head of keys and values.
#include "frontend/onnx/lower/operator.h"
#include "frontend/onnx/operators/microsoft/heads.h"
#include "frontend/onnx/operators/microsoft/kv_cache.h"
#include "graph/ops/nn/attention.h"
#include "graph/ops/nn/cache.h"

namespace tilewright::onnx {
namespace {

enum Input : std::uint8_t {
  kPastKey = 3,
  kPastValue,
  kLastPositions,  ///< seqlens_k
  kTotalLength,
  kCosines,
  kSines,
  kPositions,
  kBias,
  kSinks,
  kKeyScale,
  kValueScale,
  kQueryNorm,
  kKeyNorm,
  kQueryLengths,
};

Projections grouped_projections(const Node& node) {
  const int64_t heads = node.positive("num_heads");
  const int64_t shared = node.positive("kv_num_heads");
  if (node.has_input(1)) {
    return {split_heads(node.float_input(0), heads), split_heads(node.float_input(1), shared),
            split_heads(node.float_input(2), shared)};
  }
  const Value packed = split_heads(node.float_input(0), Dim(shared) * 2 + heads);
  const Values parts = split(packed, 1, {heads, shared, shared});
  return {parts[0], parts[1], parts[2]};
}

void normalize_heads(const Node& node, Projections& heads) {
  const double shared_epsilon = node.number("qk_norm_epsilon", 1e-6);
  const auto normalize = [&](Value& x, Input weights, std::string_view own_epsilon) {
    const double epsilon = node.number(own_epsilon, shared_epsilon);
    if (!node.has_input(weights)) return;
    const Value scale = node.float_input(weights, Rank{1});
    if (x.size() != 0) x = rms_norm(x, {-1}, scale, epsilon).result;
  };
  normalize(heads.query, kQueryNorm, "q_norm_epsilon");
  normalize(heads.key, kKeyNorm, "k_norm_epsilon");
}

/// Where the queries of each batch are in their sequence. All are i32, and the first two are
/// vectors.
struct Span {
  Value first;  ///< The position of the first query.
  Value end;    ///< The length of the sequence after this step. Queries beyond it are padding.

  /// Of each query, as [batch, queries]. For one query it is so little work that it needs no
  /// kernel.
  Value positions = {};
};

/// `longest` is the greatest length that the cache and the rotary tables allow.
Span span_of(const Node& node, const Value& query, const Dim& longest) {
  const Shape batch{query.dim(0)};
  const Value last = reshape(cast(i32, node.input_in_range(kLastPositions, 0, longest - 1)), batch);
  const Value end = last + 1;
  if (!node.has_input(kQueryLengths)) {
    const auto first_of = [&](const Expr& of_last) {
      return max(of_last + cast(i32, 1 - query.dim(2).expr()), 0);
    };
    const Value positions =
        generate({query.dim(0), query.dim(2)}, [&](Reader& read, const Position& at) {
          return first_of(read(last, {at[0]})) + cast(i32, at[1]);
        });
    return {map(last, first_of), end, positions};
  }
  const Value tokens = node.input_in_range(kQueryLengths, 0, query.dim(2));
  const Value first = end - reshape(cast(i32, tokens), batch);
  node.check_range(kQueryLengths, first, 0, longest);
  return {first, end, consecutive_positions(first, query.dim(2))};
}

/// The position of each token, for a table of `rows` angles.
Value rotary_positions(const Node& node, const Dim& tokens, const Span& span, const Dim& rows) {
  if (!node.has_input(kPositions)) return span.positions;
  const Value given = slice(node.input(kPositions, Rank{2}), 1, 0, tokens);
  const bool is_first_prompt =
      !node.has_input(kQueryLengths) && node.host_dim(kTotalLength) == tokens;
  if (!is_first_prompt) {
    node.check_range(kPositions, given, 0, rows - 1);
    return given;
  }
  // The operator reads only the first element, and counts on from there in every batch.
  const Value first = reshape(slice(slice(given, 0, 0, 1), 1, 0, 1), {1});
  node.check_range(kPositions, first, 0, rows - tokens);
  return consecutive_positions(first, tokens);
}

void rotate_heads(const Node& node, Projections& heads, const Span& span) {
  const bool interleaved = node.flag("rotary_interleaved");
  if (!node.flag("do_rotary")) {
    for (const int i : {kCosines, kSines, kPositions}) node.ignore_input(i);
    return;
  }
  const Value table = node.input(kCosines, Rank{2});
  const Value positions = rotary_positions(node, heads.query.dim(2), span, table.dim(0));
  const Value cosines = gather(table, positions, 0);
  const Value sines = gather(node.input(kSines, Rank{2}), positions, 0);
  heads.query = rotate_pairs(heads.query, cosines, sines, interleaved);
  if (heads.key.dim(2) != 0) heads.key = rotate_pairs(heads.key, cosines, sines, interleaved);
}

/// A logit for each head that takes a share of the softmax but has no value, if there is one.
Value sinks_of(const Node& node, const Value& query) {
  const bool smooth = node.integer("smooth_softmax", 0) == 1;
  if (node.has_input(kSinks)) return cast(query.dtype(), node.input(kSinks, Rank{1}));
  return smooth ? zeros(query.dtype(), {1}) : Value();
}

/// The bias for `keys` rows of the cache. If `evicted` is given, row 0 is at that position.
Value bias_for_keys(const Value& bias, const Dim& keys, const Value& evicted) {
  if (!evicted) return pad(bias, {0, 0, 0, 0}, {0, 0, 0, keys - bias.dim(3)});
  const Shape shape{evicted.dim(0), bias.dim(1), bias.dim(2), keys};
  const Value all = broadcast_to(bias, replaced(shape, 3, bias.dim(3)));
  return generate(shape, [&](Reader& read, const Position& at) {
    return read.padded(all, replaced(at, 3, at[3] + cast(kIndex, read(evicted, {at[0]}))));
  });
}

/// Returns the output, and the scores or weights that qk_output asks for. `span` counts rows of the
/// cache, from whose front `evicted` positions may have gone.
Values attend(const Node& node, Projections heads, const Span& span, const Value& evicted) {
  auto& [query, key, value] = heads;
  const bool causal = node.flag("causal", true);
  const int64_t window = std::min<int64_t>(node.integer("local_window_size", -1), INT32_MAX);
  if (!causal && window >= 0) node.fail("local_window_size must be -1 if causal is 0");
  const auto visible = [&](Reader& read, const Position& at) {
    const Expr last = cast(kIndex, read(span.end, {at[0]})) - 1;
    if (!causal) return at[3] <= last;
    const Expr position = cast(kIndex, read(span.first, {at[0]})) + at[2];
    const Expr age = (query.dim(2).is(1) ? last : min(position, last)) - at[3];
    return window < 0 ? age >= 0 : in_range(age, window);
  };

  const Value sinks = sinks_of(node, query);
  const Dim keys = key.dim(2);
  if (sinks) {  // One more key stands for the sink.
    key = pad(key, {0, 0, 0, 0}, {0, 0, 1, 0});
    value = pad(value, {0, 0, 0, 0}, {0, 0, 1, 0});
  }
  Value scores;
  const auto adjust = [&](const Value& raw) {
    scores = soft_cap(raw, node.number("softcap", 0));
    if (node.has_input(kBias)) {
      scores = scores + bias_for_keys(node.input(kBias, Rank{4}), key.dim(2), evicted);
    }
    const Value masked = mask_scores(scores, visible);
    if (!sinks) return masked;
    const Value by_head = along_axis(sinks, 1, 4);
    return generate(masked.shape(), [&](Reader& read, const Position& at) {
      return select(at[3] < keys.expr(), read(masked, at), read.broadcast(by_head, at));
    });
  };
  const Attended result = attention(query, key, value, scale_of(node, query), adjust,
                                    window == 0 ? FullyMaskedRow::zero : FullyMaskedRow::nan);

  const int64_t shown = node.integer("qk_output", 0);
  if (shown < 0 || shown > 2) node.fail("qk_output must be 0, 1 or 2, but is {}", shown);
  if (shown == 0 || evicted) return {merge_heads(result.output), Value()};
  const Value qk = generate(replaced(scores.shape(), 3, node.host_dim(kTotalLength)),
                            [&](Reader& read, const Position& at) {
                              return select(visible(read, at),
                                            read(shown == 1 ? scores : result.weights, at), 0);
                            });
  return {merge_heads(result.output), qk};
}

CacheFormat format_of(const Node& node, std::string_view quant_type, Input scale) {
  const int64_t bits = node.integer("kv_cache_bit_width", 0);
  if (node.choice(quant_type, {"NONE", "PER_TENSOR", "PER_CHANNEL"}) != 0) {
    return {node.float_input(scale), bits};
  }
  if (bits != 0) node.fail("kv_cache_bit_width must be 0 if {} is NONE", quant_type);
  return {};
}

Values group_query_attention(const Node& node) {
  Projections heads = grouped_projections(node);
  const Dim tokens = heads.query.dim(2);
  // With no new keys, the queries read a cache that another layer has filled.
  const Dim added = heads.key.dim(2);
  if (added != tokens && added != 0) node.fail("it has {} new keys for {} queries", added, tokens);
  const Dim total = node.host_dim(kTotalLength);
  Dim past_rows = node.has_input(kPastKey) ? node.input(kPastKey, Rank{4}).dim(2) : 0;
  const bool slides = node.flag("sliding_window_cache");
  // A sliding cache may start empty, so that a caller need not know the window.
  if (slides && past_rows == 0 && total == tokens) past_rows = node.positive("local_window_size");
  const Dim rows = slides ? past_rows + added : max(past_rows, total);

  Dim longest = slides ? total : min(rows, past_rows + added);
  if (node.flag("do_rotary") && !node.has_input(kPositions)) {
    longest = min(longest, node.input(kCosines, Rank{2}).dim(0));
  }
  Span span = span_of(node, heads.query, longest);
  normalize_heads(node, heads);
  rotate_heads(node, heads, span);

  // A sliding cache holds only the latest positions, so its rows count from the first of those.
  Value evicted, newly_evicted;
  if (slides) {
    const int64_t window = node.positive("local_window_size");
    evicted = evicted_positions(added == 0 ? span.end : span.first, past_rows, window);
    newly_evicted = evicted_positions(span.end, past_rows, window) - evicted;
    span = {span.first - evicted, span.end - evicted};
  }
  const Value kept = added == 0 ? span.end : span.first;
  const Value end = node.has_input(kQueryLengths) ? span.end : Value();
  const auto update = [&](Value& x, Input past, const CacheFormat& format) {
    const Value before = node.has_input(past) ? node.input(past, Rank{4}) : Value();
    const Value cache = extend_cache(before, format.encode(x), kept, end, rows);
    x = format.decode(cache, x.dtype(), x.dim(3));
    return slides ? evict(cache, newly_evicted, past_rows) : cache;
  };
  const Value keys = update(heads.key, kPastKey, format_of(node, "k_quant_type", kKeyScale));
  const Value values =
      update(heads.value, kPastValue, format_of(node, "v_quant_type", kValueScale));
  const Values results = attend(node, heads, span, evicted);
  return {results[0], keys, values, results[1]};
}

constexpr Operator kOperators[] = {
    {.name = "GroupQueryAttention",
     .lower = group_query_attention,
     .domain = kMicrosoft,
     .attributes =
         "causal do_rotary k_norm_epsilon k_quant_type kv_cache_bit_width kv_num_heads "
         "local_window_size num_heads q_norm_epsilon qk_norm_epsilon qk_output rotary_interleaved "
         "scale sliding_window_cache smooth_softmax softcap v_quant_type",
     .max_inputs = 17},
};

}  // namespace

OperatorTable group_query_attention_operators() { return kOperators; }

}  // namespace tilewright::onnx

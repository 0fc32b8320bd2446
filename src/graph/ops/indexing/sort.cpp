// Without workgroups, and for very short rows, a sort is made of reduces. It merges sorted runs,
// which start as single elements, many in each round: every element finds its rank by searching the
// other runs, and then every place finds the element of that rank. Wide merges keep the rounds, and
// so the shaders, few.
#include "graph/ops/indexing/sort.h"

#include <bit>

#include "core/math.h"
#include "graph/ops.h"
#include "graph/ops/indexing/search.h"

namespace tilewright {
namespace {

constexpr int64_t kWays = 16;      ///< How many runs a round merges into one.
constexpr int64_t kMostWays = 64;  ///< The last round may merge this many, to save a round.

/// Sorted runs. Both tensors are [rows, runs, length], and a row's last run may be cut short.
struct Runs {
  Value keys;
  Value positions;
  Dim total;         ///< The number of elements in a row.
  int64_t span = 1;  ///< How many of them a run covers. For a top-k, it keeps only the first k.

  Dim count() const { return keys.dim(1); }
  Dim length() const { return keys.dim(2); }
  Expr has(const Expr& run, const Expr& index) const {
    return (index < length().expr()) & (run * span + index < total.expr());
  }

  /// How many elements of `run` have a `measure` that satisfies `holds`.
  Expr search(Reader& read, const Value& measure, const Expr& row, const Expr& run,
              const std::function<Expr(const Expr&)>& holds) const {
    const Dim most = length().is_constant() ? length() : Dim(span);
    return partition_point(most, [&](const Expr& i, const Expr&) {
      return has(run, i) & holds(read(measure, {row, run, i}, has(run, i)));
    });
  }
};

/// The place of each element once every `ways` runs are merged.
Value merged_ranks(const Runs& runs, const Dim& ways) {
  return reduce_window(Reduction::sum, runs.keys.shape(), {ways},
                       [&](Reader& read, const Position& at, const Position& step) {
                         const Expr other = at[1] / ways.expr() * ways.expr() + step[0];
                         const Expr key = read(runs.keys, at);
                         const auto precedes = [&](const Expr& rival) {
                           return select(other < at[1], rival <= key, rival < key);
                         };
                         const Expr before = runs.search(read, runs.keys, at[0], other, precedes);
                         return cast(i32, select(other == at[1], at[2], before));
                       });
}

/// The positions of the elements of each merged run, which has the given `shape`.
Value merged_positions(const Runs& runs, const Dim& ways, const Shape& shape) {
  const Value ranks = merged_ranks(runs, ways);
  return reduce_window(
      Reduction::sum, shape, {ways}, [&](Reader& read, const Position& at, const Position& step) {
        const Expr run = at[1] * ways.expr() + step[0];
        const Expr place = cast(i32, at[2]);
        const auto is_earlier = [&](const Expr& rank) { return rank < place; };
        const Expr index =
            runs.span == 1 ? Expr(0) : runs.search(read, ranks, at[0], run, is_earlier);
        const Position source{at[0], run, index};
        const Expr exists = runs.has(run, index);
        return select(exists & (read(ranks, source, exists) == place),
                      read(runs.positions, source, exists), 0);
      });
}

/// The runs of `keys` that hold the elements at `positions`.
Runs runs_at(const Value& keys, const Value& positions, int64_t span) {
  const Dim& total = keys.dim(1);
  const auto key_at = [&](Reader& read, const Position& at) {
    return read(keys, {at[0], data_index(read(positions, at), total)});
  };
  return {generate(positions.shape(), key_at), positions, total, span};
}

Runs single_elements(const Value& keys) {
  const Shape shape = joined(keys.shape(), {1});
  const auto own_position = [](Reader&, const Position& at) { return cast(i32, at[1]); };
  return {reshape(keys, shape), generate(shape, own_position), keys.dim(1)};
}

Value sort_node(const Value& keys, const Dim& count) {
  return Value(
      {.primitive = Primitive::sort, .type = {i32, {keys.dim(0), count}}, .inputs = Values{keys}});
}

/// The positions of the first `count` keys of each row.
Value merge(const Value& keys, const Dim& count) {
  const auto [rows, total] = keys.dims<2>();
  Runs runs = single_elements(keys);
  while (runs.count() > kMostWays) {
    const int64_t span = runs.span * kWays;
    const Shape shape{rows, ceil_div(total, span), min(count, span)};
    runs = runs_at(keys, merged_positions(runs, kWays, shape), span);
  }
  return reshape(merged_positions(runs, runs.count(), {rows, 1, count}), {rows, count});
}

/// For each element of each row of `keys`, how many in that row are less.
Value count_less(const Value& keys) {
  const Value sorted = take_along(keys, sorted_order(keys, keys.dim(1)), 1);
  return generate(keys.shape(), [&](Reader& read, const Position& at) {
    return cast(i32, partition_point(keys.dim(1), [&](const Expr& i, const Expr& inside) {
                  return read(sorted, {at[0], i}, inside) < read(keys, at);
                }));
  });
}

}  // namespace

Value sort_keys(const Value& x) {
  return map(widen(x), [](const Expr& e) {
    if (!is_float(e.dtype())) return size_of(e.dtype()) < 4 ? cast(i32, e) : e;
    const DType key = e.dtype() == f64 ? i64 : i32;
    const Expr bits = bitcast(key, e);
    return select(is_nan(e), highest(key), select(bits < 0, -(bits & highest(key)), bits));
  });
}

Value sorted_order(const Value& x, const Dim& count, Direction direction) {
  const Shape result = replaced(x.shape(), x.rank() - 1, count);
  if (product(result) == 0) return zeros(i32, result);
  const Dim rows = product(part(x.shape(), 0, x.rank() - 1));
  const Dim total = x.dim(-1);
  const Value keys = map(reshape(sort_keys(x), {rows, total}), [&](const Expr& key) {
    return direction == Direction::ascending ? key : ~key;
  });
  // One round of merging needs no kernel of its own, and the host can evaluate it.
  const bool is_short = total <= kMostWays;
  return reshape(is_short ? merge(keys, count) : sort_node(keys, count), result);
}

Value sort_as_reduces(const Value& node) { return merge(node->inputs[0], node.dim(1)); }

Value rank_rows(const Value& x) {
  const Dim rows = x.dim(0);
  if (x.dim(1) == 0) return zeros(i32, {rows});
  // Ranks of neighbouring columns combine into one key, which halves the columns each round.
  Value ranks = count_less(sort_keys(swap_axes(x, 0, 1)));
  while (ranks.dim(0) > 1) {
    const auto pair = [&](Reader& read, const Position& at) {
      return cast(i64, read(ranks, {at[0] * 2, at[1]})) << 32 |
             cast(i64, read.padded(ranks, {at[0] * 2 + 1, at[1]}));
    };
    ranks = count_less(generate({ceil_div(ranks.dim(0), 2), rows}, pair));
  }
  return reshape(ranks, {rows});
}

}  // namespace tilewright

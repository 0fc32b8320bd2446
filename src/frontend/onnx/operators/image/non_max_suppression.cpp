// NonMaxSuppression, by the greedy algorithm. That is sequential, so it takes the boxes in blocks,
// the best first. Which of a block are kept follows from a bit for each pair in it, and those then
// suppress all later boxes at once. Only the best boxes take part. If the count that is read back
// shows that they were too few, it tries again with more.
#include "core/math.h"
#include "frontend/onnx/lower/operator.h"
#include "graph/loop.h"
#include "graph/ops/indexing/scan.h"
#include "graph/ops/indexing/sort.h"
#include "graph/ops/indexing/suppression.h"

namespace tilewright::onnx {
namespace {

constexpr int64_t kLongestBlock = 1024;

/// The first try takes one block. With more than a few batches and classes, that is shorter.
constexpr int64_t kFewClasses = 4;
constexpr int64_t kShortBlock = 256;

constexpr int64_t kGrowth = 16;

/// The best boxes of each batch and class, in falling order of score. Those make one row.
struct Candidates {
  Value order;         ///< [row, candidate]: the number of each box.
  Value eligible;      ///< The same shape: 1 if its score is high enough, and otherwise 0.
  Value corners;       ///< [row, candidate, 4]: the low corner, and then the high one.
  Value most_overlap;  ///< A scalar: the intersection over union that two kept boxes may have.
};

/// Input `i` as an f32 scalar, which is 0 if it is left out.
Value threshold(const Node& node, int i) {
  return node.has_input(i) ? reshape(cast(f32, node.input(i)), {}) : scalar(f32, 0);
}

Value scores_in_rows(const Node& node) {
  const Value scores = cast(f32, node.input(1));
  return reshape(scores, {scores.dim(0) * scores.dim(1), scores.dim(2)});
}

Candidates best_boxes(const Node& node, const Dim& count) {
  const Value boxes = cast(f32, node.input(0));
  const Value scores = scores_in_rows(node);
  const Value order = sorted_order(scores, count, Direction::descending);
  const Expr classes = node.input(1).dim(1).expr();
  const bool centred = node.flag("center_point_box");
  const Value corners = generate(joined(order.shape(), {4}), [&](Reader& read, const Position& at) {
    const Expr box = data_index(read(order, {at[0], at[1]}), boxes.dim(1));
    const Expr a = read(boxes, {at[0] / classes, box, at[2] % 2});
    const Expr b = read(boxes, {at[0] / classes, box, at[2] % 2 + 2});
    return centred ? a + select(at[2] < 2, -b, b) * 0.5 : select(at[2] < 2, min(a, b), max(a, b));
  });
  const auto is_enough = [](const Expr& score, const Expr& least) {
    return cast(i32, score > least);
  };
  const Value eligible = node.has_input(4)
                             ? map(take_along(scores, order, 1), threshold(node, 4), is_enough)
                             : full(order.shape(), integer_constant(i32, 1));
  return {order, eligible, corners, threshold(node, 3)};
}

/// Whether two candidates of `row` overlap too much. Any past the end stand for the last.
Expr overlap(Reader& read, const Candidates& boxes, const Expr& row, const Expr& a, const Expr& b) {
  const auto coordinate = [&](const Expr& box, int i) {
    return read(boxes.corners, {row, min(box, boxes.order.dim(1).expr() - 1), i});
  };
  Expr shared = 1.0;
  Expr area_a = 1.0;
  Expr area_b = 1.0;
  for (int side = 0; side < 2; ++side) {
    const auto low = [&](const Expr& box) { return coordinate(box, side); };
    const auto high = [&](const Expr& box) { return coordinate(box, side + 2); };
    shared = shared * max(min(high(a), high(b)) - max(low(a), low(b)), 0.0);
    area_a = area_a * (high(a) - low(a));
    area_b = area_b * (high(b) - low(b));
  }
  const Expr ratio = select(shared > 0.0, exact_quotient(shared, area_a + area_b - shared), 0.0);
  return ratio > read(boxes.most_overlap, {});
}

/// The number of the first candidate of block number `block`.
Expr first_of(Reader& read, const Candidates& boxes, const Value& block, int64_t length) {
  return data_index(read(block, {}), ceil_div(boxes.order.dim(1), length)) * length;
}

/// 1 for each candidate of `block` that is kept, as [row, `length`].
Value kept_in_block(const Candidates& boxes, const Value& alive, const Value& block,
                    int64_t length) {
  const Dim rows = alive.dim(0);
  const Value rivals =
      reduce_window(Reduction::sum, {rows, length / kBitsInWord, length}, {kBitsInWord},
                    [&](Reader& read, const Position& at, const Position& step) {
                      const Expr first = first_of(read, boxes, block, length);
                      const Expr rival = at[1] * kBitsInWord + step[0];
                      const Expr meet = overlap(read, boxes, at[0], first + at[2], first + rival);
                      return select((rival < at[2]) & meet, bit(step[0]), 0);
                    });
  const Value own = generate({rows, length}, [&](Reader& read, const Position& at) {
    return read.padded(alive, {at[0], first_of(read, boxes, block, length) + at[1]});
  });
  return suppress(own, rivals);
}

/// `alive`, less the candidates that those `kept` of `block` suppress.
Value survivors(const Candidates& boxes, const Value& alive, const Value& kept,
                const Value& block) {
  const int64_t length = kept.dim(1).fixed();
  const Value spared =
      reduce_window(Reduction::min, alive.shape(), {length},
                    [&](Reader& read, const Position& at, const Position& step) {
                      const Expr rival = first_of(read, boxes, block, length) + step[0];
                      const Expr meet = overlap(read, boxes, at[0], at[1], rival);
                      return 1 - select((rival < at[1]) & meet, read(kept, {at[0], step[0]}), 0);
                    });
  return alive * spared;
}

/// 1 for each candidate that no better one suppresses, and otherwise 0.
Value kept_candidates(Hash site, const Candidates& boxes, int64_t longest) {
  const Dim count = boxes.order.dim(1);
  if (count <= longest) {
    const int64_t length =
        count.is_constant() ? ceil_div(count, kBitsInWord).fixed() * kBitsInWord : longest;
    return slice(kept_in_block(boxes, boxes.eligible, zeros(i32, {}), length), 1, 0, count);
  }
  const auto take_block = [&](const Values& state) {
    const Value& alive = state[0];
    const Value& block = state[1];
    const Value kept = kept_in_block(boxes, alive, block, longest);
    return Values{survivors(boxes, alive, kept, block), block + 1};
  };
  return repeat(site, ceil_div(count, longest), {boxes.eligible, zeros(i32, {})}, take_block)[0];
}

/// For each row, how many boxes sort before those whose scores are too low.
Value contenders(const Node& node) {
  const Value scores = scores_in_rows(node);
  if (!node.has_input(4)) return full({}, cast(i32, scores.dim(1).expr()));
  const auto contends = [](const Expr& score, const Expr& least) {
    return cast(i32, is_nan(score) | (score > least));
  };
  return reduce(Reduction::sum, map(scores, threshold(node, 4), contends), {1});
}

Value reduce_all(Reduction reduction, const Value& x) {
  return reshape(reduce(reduction, x, axis_range(0, x.rank())), {});
}

/// A row of batch, class and box for each of the `count` candidates that are `chosen`.
Value list_boxes(const Value& order, const Value& chosen, const Dim& count) {
  const Value places = true_positions(reshape(chosen, {chosen.size()}), count);
  return generate({count, 3}, [&](Reader& read, const Position& at) {
    const Position place =
        unflatten(data_index(read(places, {at[0]}), order.size()), exprs(order.shape()));
    return select(at[1] < 2, select(at[1] < 1, place[0], place[1]),
                  cast(kIndex, read(order, place)));
  });
}

Value non_max_suppression(const Node& node) {
  const Value boxes = node.float_input(0, Rank{3});
  const Value scores = node.float_input(1, Rank{3});
  if (boxes.shape() != Shape{scores.dim(0), scores.dim(2), 4}) {
    node.fail("boxes of {} do not fit scores of {}", boxes.type(), scores.type());
  }
  if (!node.has_input(2) || scores.size() == 0) return zeros(i64, {0, 3});
  const Value limit = reshape(cast(i64, node.input(2)), {});

  const int64_t block = scores.dim(0) * scores.dim(1) <= kFewClasses ? kLongestBlock : kShortBlock;
  for (Dim count = min(boxes.dim(1), block);;) {
    const Candidates candidates = best_boxes(node, count);
    const Value kept = kept_candidates(node.site_id(), candidates, block);
    const Value ranks = cast(i64, scan(Reduction::sum, kept, 1));
    const Value chosen =
        map(kept, ranks, limit,
            [](const Expr& k, const Expr& rank, const Expr& n) { return (k != 0) & (rank <= n); });
    const Value needed = map(contenders(node), slice(ranks, 1, count - 1, 1), limit,
                             [&](const Expr& all, const Expr& found, const Expr& n) {
                               return select((all > cast(i32, count.expr())) & (found < n), all, 0);
                             });
    const Exprs counts = node.host_values(
        stack({reduce_all(Reduction::max, needed), reduce_all(Reduction::sum, cast(i32, chosen))},
              0),
        {candidates.order, chosen});
    if (host_dim(counts[0]) == 0) {
      const Value order = reshape(candidates.order, replaced(scores.shape(), 2, count));
      return list_boxes(order, chosen, host_dim(counts[1]));
    }
    count = min(host_dim(counts[0]), count * kGrowth);
  }
}

constexpr Operator kOperators[] = {
    {.name = "NonMaxSuppression", .lower = non_max_suppression, .attributes = "center_point_box"},
};

}  // namespace

OperatorTable non_max_suppression_operators() { return kOperators; }

}  // namespace tilewright::onnx

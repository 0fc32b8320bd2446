#include "graph/ops/recurrence.h"

#include "graph/loop.h"
#include "graph/ops.h"

namespace tilewright {
namespace {

Value with_row(const Value& rows, const Value& trip, const Value& row) {
  return generate(rows.shape(), [&](Reader& read, const Position& at) {
    const Expr is_row = at[0] == cast(kIndex, read(trip, {}));
    return select(is_row, read(row, part(at, 1), is_row), read(rows, at));
  });
}

}  // namespace

Trip recur(Hash site, const Dim& count, const Values& initial, const std::vector<TensorType>& emits,
           const std::function<Trip(const Value&, const Values&)>& body) {
  // The loop's own state is the body's, then the stacks, and last the counter.
  const int kept = static_cast<int>(initial.size());
  const int stacks = static_cast<int>(emits.size());
  Values all = initial;
  for (const auto& [dtype, shape] : emits) all.push_back(zeros(dtype, joined({count}, shape)));
  all.push_back(zeros(i64, {}));
  if (count != 0) {
    all = repeat(site, count, all, [&](const Values& now) {
      const Value& trip = now.back();
      auto [next, emitted] = body(trip, part(now, 0, kept));
      for (int i = 0; i < stacks; ++i) next.push_back(with_row(now[kept + i], trip, emitted[i]));
      next.push_back(trip + 1);
      return next;
    });
  }
  return {.state = part(all, 0, kept), .emitted = part(all, kept, kept + stacks)};
}

}  // namespace tilewright

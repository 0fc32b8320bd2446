#include "kernels/matmul/prologue.h"

#include "kernels/reduce/partition.h"

namespace tilewright {
namespace {

constexpr int kMostLanes = 8;
constexpr int kMostUnrolledTrips = 4;

/// What one invocation's runs of a row reduce to.
Expr reduce_own_share(Kernel& k, Operands& operands, const Rows& rows, const Value& reduction,
                      int row, const Computed& earlier) {
  const int lanes = alignment(rows.length(), kMostLanes);
  const Expr runs = rows.length().expr() / lanes;
  const DType dtype = accumulator_type(reduction.dtype());
  const Expr identity = empty_total(reduction);
  const auto term = [&](const Expr& along) {
    const Position at = unflatten(rows.length().expr() * row + along, exprs(rows.shape));
    return cast(dtype, operands.term(reduction, at, earlier));
  };
  const Var total = k.var("total", identity);
  const auto add_run = [&](const Expr& trip) {
    const Expr run = trip * k.invocations() + k.local_id();
    const Expr first = min(run, runs - 1) * lanes;
    Expr terms = term(first);
    for (int lane = 1; lane < lanes; ++lane)
      terms = combine(reduction->reduction, terms, term(first + lane));
    total.set(combine(reduction->reduction, total, select(run < runs, terms, identity)));
  };
  const Expr trips = ceil_div(runs, k.invocations());
  k.loop("trip", trips, add_run,
         (trips <= kMostUnrolledTrips).is(1) ? Unroll::yes : Unroll::driver);
  return total;
}

}  // namespace

std::vector<Computed> reduce_few_rows(Kernel& k, Operands& operands, const Rows& rows,
                                      const Values& reductions) {
  std::vector<Computed> results(product(rows.reduced_shape()).fixed());
  Partition everyone(k, k.invocations(), 1);
  for (const Value& reduction : reductions) {
    Exprs shares;
    for (int row = 0; const Computed& earlier : results)
      shares.push_back(reduce_own_share(k, operands, rows, reduction, row++, earlier));
    for (int row = 0; const Expr& total : everyone.reduce(reduction->reduction, shares))
      results[row++][reduction.hash()] = total;
  }
  return results;
}

}  // namespace tilewright


#include "kernels/matmul/workgroup.h"

#include "core/error.h"
#include "kernels/matmul/prologue.h"

namespace tilewright {
namespace {

/// Workgroups are numbered down bands of this many rows of tiles, so that those which run at the
/// same time find both operands in the cache.
constexpr int kBandTiles = 8;

std::span<const Dim> batch_axes(const Value& contraction) {
  return std::span(contraction.shape()).first(contraction.rank() - 2);
}

}  // namespace

MatmulWorkgroup::MatmulWorkgroup(const Task& task, const MatmulProblem& problem,
                                 const MatmulSchedule& schedule, const Value& parts)
    : group_(task.group),
      main_op_(task.group.main_op),
      problem_(problem),
      schedule_(schedule),
      extents_(main_op_),
      grid_{schedule.split, extents_.batch,
            schedule.form == MatmulSchedule::Form::vector ? Dim(1)
                                                          : ceil_div(extents_.m, schedule.tile_m),
            ceil_div(extents_.n, schedule.tile_n)},
      k_(Kernel::of_groups("contraction", task.caps, product(grid_),
                           schedule.tiling(problem).invocations(task.caps))),
      operands_(k_, task, parts),
      steps_(
          ceil_div(extents_.k.expr(), schedule.tile_k * schedule.split * schedule.steps_at_once()) *
          schedule.steps_at_once()) {
  const Exprs grid = exprs(grid_);
  const int band = typical(grid_[3]) > kBandTiles ? alignment(grid_[2], kBandTiles) : 1;
  const Exprs at = unflatten(k_.group_id(), Exprs{grid[0], grid[1], grid[2] / band, grid[3], band});
  split_ = k_.let("split", at[0], grid[0]);
  batch_ = k_.let("batch", at[1], grid[1]);
  first_row_ =
      k_.let("tile_row", grid[2].is(1) ? 0 : at[2] * band + at[4], grid[2]) * schedule.tile_m;
  first_column_ = k_.let("tile_column", at[3], grid[3]) * schedule.tile_n;
}

Expr MatmulWorkgroup::operand(const Value& product, int input, const Expr& outer, const Expr& step,
                              const Expr& depth, const Computed& computed) {
  const Expr k = (split_ * steps_ + step) * schedule_.tile_k + depth;
  const Expr end = (input == 0 ? extents_.m : extents_.n).expr();
  // Results past the edge are not stored, so the last row or column can stand in for those beyond
  // it. That needs no guard, if its elements are contiguous.
  const bool by_lines = input == 0 ? problem_.a_along_k : problem_.b_along_k;
  const Expr line = by_lines ? min(outer, end - 1) : outer;
  Position at = unflatten(batch_, exprs(batch_axes(main_op_)));
  at.push_back(input == 0 ? line : k);
  at.push_back(input == 0 ? k : line);
  return operands_.element(product->inputs[input], at,
                           (by_lines | (outer < end)) & (k < extents_.k.expr()), computed);
}

Expr MatmulWorkgroup::a(const Expr& step, const Expr& row, const Expr& depth) {
  Computed own;
  for (int i = 0; const Computed& of_row : statistics_) {
    for (const auto& [key, value] : of_row)
      own[key] = i == 0 ? value : select(row == i, value, own[key]);
    ++i;
  }
  return operand(main_op_, 0, first_row_ + row, step, depth, own);
}

Expr MatmulWorkgroup::b(const Expr& step, const Expr& column, const Expr& depth, bool of_sibling) {
  return operand(of_sibling ? group_.sibling : main_op_, 1, first_column_ + column, step, depth);
}

void MatmulWorkgroup::run_prologue() {
  if (group_.rows) statistics_ = reduce_few_rows(k_, operands_, *group_.rows, group_.reductions);
}

void MatmulWorkgroup::write(const Expr& row, const Expr& column, const Exprs& accumulators,
                            const Exprs& sibling) {
  // A branch around each store would serialise the epilogue's loads, and direct kernels have too
  // few subgroups to hide that. So they do not branch: rows past the edge were computed from the
  // last row of A, and store the last row again.
  const bool repeats = schedule_.direct && problem_.a_along_k;
  const Expr line = repeats ? min(first_row_ + row, extents_.m.expr() - 1) : first_row_ + row;
  operands_.write_results(split_ * extents_.batch.expr() + batch_, line, first_column_ + column,
                          accumulators, sibling);
}

void MatmulWorkgroup::write(TileProduct& product, Shared memory) {
  product.store(memory, shared_vectors(),
                [&](const Expr& row, const Expr& column, const Exprs& accumulators) {
                  write(row, column, accumulators);
                });
}

Exprs MatmulWorkgroup::packed_b(const Value& packed, const Expr& step, const Expr& column,
                                const Expr& depth) {
  const MatrixShape shape = problem_.types.instruction(k_.caps()).shape;
  const int lanes = k_.caps().subgroup_size;
  const Exprs extents = exprs(packed.shape());
  // Past the last column the last matrix is loaded again, as those results are not stored. Past the
  // end of k it must be zeros: an infinite weight would turn A's zeros into NaN.
  const Expr across = min((first_column_ + column) / shape.n, extents[1] - 1);
  const Expr down = ((split_ * steps_ + step) * schedule_.tile_k + depth) / shape.k;
  const int count = static_cast<int>(packed.dim(-1).fixed()) / lanes;
  const Expr first = flatten(Exprs{batch_, across, down, k_.local_id() % lanes * count}, extents);
  Exprs words;
  for (int word = 0; word < count; ++word)
    words.push_back(operands_.load_scratch(packed, first + word, down < extents[2]));
  return words;
}

Pass MatmulWorkgroup::finish() {
  return operands_.finish(text("contraction {}: {}", problem_, schedule_.text()));
}

}  // namespace tilewright

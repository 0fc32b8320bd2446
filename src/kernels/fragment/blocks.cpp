// A fragment's fetches, not its arithmetic, limit a product. One that fills several render targets
// uses each element that it fetches for a whole row or column of its block. The sums are then
// stored block by block, and a last pass puts them in order and applies the epilogue.

#include "kernels/fragment/blocks.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "kernels/fragment/block_operand.h"
#include "kernels/mma/operand_facts.h"
#include "kernels/pull/pull.h"
#include "kernels/reduce/long_reductions.h"

namespace tilewright {
namespace {

constexpr int64_t kMostSumBytes = 256 << 20;

/// A row of blocks is padded to a multiple of this many, unless it is shorter.
constexpr int kNarrowestStrip = 8;

/// Which block each fragment has. The columns of blocks are cut into strips, and fragments go down
/// one strip after another. Those of a quad have the same rows, and so fetch the same texels of A.
class BlockGrid {
 public:
  BlockGrid(const Task& task, const FragmentSchedule& schedule)
      : BlockGrid(Extents(task.group.main_op), schedule) {}

  struct Block {
    Expr part;  ///< Of a split k.
    Expr batch;
    Expr row;
    Expr column;
    Expr exists = true;
  };

  int strip() const { return strips_.width(); }
  Dim fragments() const { return strips_.size(product(lines_)); }

  Block block_of(const Expr& fragment) const {
    const Expr line = strips_.line_of(fragment);
    const Expr lines = product(lines_).expr();
    const Exprs at = unflatten(min(line, lines - 1), exprs(lines_));
    const Expr column = at[2] * strip() + strips_.item_of(fragment);
    return {at[0], at[1], at[3], column, (line < lines) & (column < across_.expr())};
  }

  Expr fragment_of(const Block& block) const {
    const Exprs at{block.part, block.batch, block.column / strip(), block.row};
    return strips_.index(flatten(at, exprs(lines_)), block.column % strip());
  }

 private:
  BlockGrid(const Extents& extents, const FragmentSchedule& schedule)
      : across_(ceil_div(extents.n, schedule.columns)),
        strips_(strip_for(across_)),
        lines_{schedule.split, extents.batch, ceil_div(across_, strip()),
               ceil_div(extents.m, schedule.rows)} {}

  static int strip_for(const Dim& across) {
    const int unit = across.is_constant() && across < kNarrowestStrip ? 2 : kNarrowestStrip;
    return alignment(ceil_div(across, unit) * unit, kWidestStrip);
  }

  Dim across_;
  FoldedLines strips_;
  Shape lines_;
};

/// The steps of k that one trip of the loop takes: `count` of them, `stride` apart. For a
/// convolution they are the taps along a row of its kernel, which see nearly the same pixels.
struct Taps {
  int count = 1;
  int64_t stride = 1;

  Expr first_step(const Expr& trip) const {
    return trip / stride * (count * stride) + trip % stride;
  }
};

/// Those that a square kernel, or one of one row, would have with this many steps.
std::vector<Taps> possible_taps(const Dim& steps) {
  std::vector<Taps> all{Taps()};
  if (!steps.is_constant()) return all;
  for (const int count : {3, 5, 7}) {
    for (const int in_kernel : {count * count, count}) {
      if (steps.fixed() % in_kernel == 0) all.push_back({count, steps.fixed() / in_kernel});
    }
  }
  return all;
}

/// The taps that need the fewest fetches. It takes a row off the schedule's blocks if that needs
/// fewer still, as it does where they then divide the width of a picture.
Taps fit_blocks(const Task& task, const MatmulProblem& problem, FragmentSchedule& schedule) {
  const Dim& m = task.group.main_op.dim(-2);
  std::vector<int> heights{schedule.rows};
  if (schedule.rows > 2 && divides(schedule.rows - 1, m)) heights.push_back(schedule.rows - 1);
  Taps best;
  double least = HUGE_VAL;
  for (const int rows : heights) {
    const BlockOperand a(task, 0, rows);
    const bool may_overlap = problem.gathers && rows > 1 && a.lies_in_texels();
    for (const Taps& taps : may_overlap ? possible_taps(a.steps()) : std::vector{Taps()}) {
      std::vector<int64_t> offsets;
      for (int tap = 0; tap < taps.count; ++tap) offsets.push_back(tap * taps.stride);
      const Expr trip = axes_of({1, 1, a.steps() / taps.count}).back();
      const double lines = taps.count == 1 ? rows : a.count_lines(taps.first_step(trip), offsets);
      const double fetches = typical(a.blocks()) * (lines / taps.count + schedule.columns);
      if (fetches >= least) continue;
      least = fetches;
      best = taps;
      schedule.rows = rows;
    }
  }
  return best;
}

class BlockProduct {
 public:
  BlockProduct(const Task& task, const FragmentSchedule& schedule, const Taps& taps)
      : task_(task),
        schedule_(schedule),
        taps_(taps),
        grid_(task, schedule),
        a_(task, 0, schedule.rows),
        b_(task, 1, schedule.columns),
        sums_(task.scratch("sums", {accumulator_type(task.group.main_op.dtype()),
                                    {grid_.fragments(), schedule.rows, schedule.columns}})) {}

  /// An operand that only one block reads gains nothing from a copy.
  Passes copy_operands() {
    Passes passes;
    const auto copy = [&](BlockOperand& operand, int panel_blocks) {
      if (auto pass = operand.copy_to_panels(panel_blocks)) passes.push_back(std::move(*pass));
    };
    if (!b_.blocks().is(1) && !a_.lies_in_texels()) copy(a_, 1);
    if (!schedule_.direct ||
        (!a_.blocks().is(1) && (b_.has_constant_panels() || !b_.lies_in_texels())))
      copy(b_, grid_.strip());
    return passes;
  }

  Pass multiply(std::string description) const {
    Kernel k = Kernel::of_items("blocks", task_.caps, grid_.fragments());
    Operands operands(k, task_, sums_);
    std::vector<Var> totals;
    for (int i = 0; i < schedule_.rows * schedule_.columns; ++i)
      totals.push_back(k.var("total", integer_constant(sums_.dtype(), 0)));

    const BlockGrid::Block block = grid_.block_of(k.item());
    k.when(block.exists, [&] {
      const Expr batch = k.let("batch", block.batch, Extents(task_.group.main_op).batch.expr());
      const Expr row = k.let("block_row", block.row, a_.blocks().expr());
      const Expr column = k.let("block_column", block.column, b_.blocks().expr());
      const Dim trips = a_.steps() / taps_.count;
      const Expr share = ceil_div(trips, schedule_.split).expr();
      const Expr first = block.part * share;
      const Expr own = divides(schedule_.split, trips) ? share : min(share, trips.expr() - first);
      k.loop("own_trip", own, [&](const Expr& own_trip) {
        const Expr start = taps_.first_step(k.let("trip", first + own_trip, trips.expr()));
        for (int tap = 0; tap < taps_.count; ++tap) {
          const Expr step = start + tap * taps_.stride;
          accumulate(k, totals, a_.read(operands, batch, row, step),
                     b_.read(operands, batch, column, step));
        }
      });
    });
    operands.store(k.item() * totals.size(), {totals.begin(), totals.end()});
    return operands.finish(std::move(description));
  }

  /// The sum of all the parts of the result at `address` of the root.
  Expr sum_at(Operands& operands, const Expr& address) const {
    const Value& main_op = task_.group.main_op;
    Position at = position_at(address, main_op.shape(), task_.group.main_op_order);
    const Expr row = at.end()[-2];
    const Expr column = at.back();
    at.resize(at.size() - 2);
    const Expr batch = flatten(at, exprs(std::span(main_op.shape()).first(at.size())));
    Expr total;
    for (int part = 0; part < schedule_.split; ++part) {
      const Exprs place{
          grid_.fragment_of({part, batch, row / schedule_.rows, column / schedule_.columns}),
          row % schedule_.rows, column % schedule_.columns};
      const Expr sum = operands.load_scratch(sums_, flatten(place, exprs(sums_.shape())));
      total = part == 0 ? sum : total + sum;
    }
    return total;
  }

 private:
  void accumulate(Kernel& k, const std::vector<Var>& totals, Exprs a, Exprs b) const {
    for (Expr& element : a) element = k.let("a", element);
    for (Expr& element : b) element = k.let("b", element);
    const int depth = a_.depth();
    for (int i = 0; const Var& total : totals) {
      const int row = i / schedule_.columns;
      const int column = i++ % schedule_.columns;
      Expr sum = total;
      for (int d = 0; d < depth; ++d) sum = sum + a[row * depth + d] * b[column * depth + d];
      total.set(sum);
    }
  }

  const Task& task_;
  const FragmentSchedule& schedule_;
  Taps taps_;
  BlockGrid grid_;
  BlockOperand a_;
  BlockOperand b_;
  Value sums_;
};

bool sums_fit(const Task& task, const FragmentSchedule& schedule) {
  const Dim sums = BlockGrid(task, schedule).fragments() * schedule.rows * schedule.columns;
  return sums * bytes_of(f32) <= std::min(kMostSumBytes, task.caps.max_binding_bytes);
}

}  // namespace

std::optional<Passes> multiply_blocks(const Task& task, const MatmulProblem& problem,
                                      FragmentSchedule schedule) {
  const Taps taps = fit_blocks(task, problem, schedule);
  // Sizes that change between runs may be far larger than those that the schedule was chosen for.
  if (!sums_fit(task, schedule)) schedule.split = 1;
  if (!sums_fit(task, schedule)) return std::nullopt;
  const Dim trips = BlockOperand(task, 0, schedule.rows).steps() / taps.count;
  if (trips > kLongestLoop * schedule.split) return std::nullopt;
  BlockProduct product(task, schedule, taps);
  Passes passes = product.copy_operands();
  passes.push_back(product.multiply(text("contraction {}: {}", problem, schedule.text())));
  passes.push_back(pack_sums(task, std::bind_front(&BlockProduct::sum_at, &product)));
  return passes;
}

}  // namespace tilewright

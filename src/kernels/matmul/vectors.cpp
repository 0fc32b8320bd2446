// A product with a few rows reads each element of B once, so it needs no tiles, only many loads in
// flight: k is shared out among the invocations, and their sums are reduced at the end.
#include <optional>
#include <span>

#include "kernels/matmul/forms.h"
#include "kernels/mma/prefetch.h"
#include "kernels/reduce/partition.h"

namespace tilewright {
namespace {

/// A weight as `level * scale`. The scale is 1 if it is no product.
struct Factors {
  Expr level, scale;
};

Expr bare(const Expr& e) {
  const bool wraps = e.op() == Op::fence || (e.op() == Op::cast && is_float(e.arg(0).dtype()));
  return wraps ? bare(e.arg(0)) : e;
}

Factors factors_of(const Expr& weight) {
  const Expr e = bare(weight);
  if (e.op() == Op::multiply) return {cast(f32, bare(e.arg(0))), cast(f32, e.arg(1))};
  if (e.op() != Op::select || !e.arg(2).is(0)) return {cast(f32, weight), 1.0};
  const auto [level, scale] = factors_of(e.arg(1));
  return scale.is(1) ? Factors{cast(f32, weight), 1.0}
                     : Factors{level, select(e.arg(0), scale, 0.0)};
}

/// Each block of weights that share a scale is summed first, and scaled once.
Expr plus_scaled_blocks(Expr sum, std::span<const Expr> a, std::span<const Expr> weights) {
  for (std::size_t i = 0; i < a.size();) {
    const Expr scale = factors_of(weights[i]).scale;
    Expr block = 0.0;
    for (; i < a.size() && factors_of(weights[i]).scale.same(scale); ++i)
      block = block + a[i] * factors_of(weights[i]).level;
    sum = sum + block * scale;
  }
  return sum;
}

class VectorProduct {
 public:
  explicit VectorProduct(MatmulWorkgroup& workgroup)
      : workgroup_(workgroup),
        k_(workgroup.kernel()),
        s_(workgroup.schedule()),
        problem_(workgroup.problem()),
        run_(s_.tile_k / s_.slices),
        columns_(problem_.products() * s_.work_n),
        // Neighbouring invocations read neighbouring memory in B.
        partition_(k_, s_.slices, problem_.b_along_k ? 1 : s_.tile_n / s_.work_n) {}

  void run() {
    // The first weights are on their way while the rows are prepared.
    if (problem_.decodes)
      weights_.emplace(k_, workgroup_.steps(), [&](const Expr& step) { return b_of(step); })
          .fetch(0);
    workgroup_.run_prologue();
    stage_rows();
    for (int i = 0; i < problem_.m * columns_; ++i)
      sums_.push_back(k_.var("sum", integer_constant(problem_.types.accumulator, 0)));

    const int64_t steps = workgroup_.steps().integer().value_or(INT32_MAX);
    const bool stays_rolled = s_.stages == 0 || problem_.decodes || k_.caps().unrolling_spills;
    const Unroll otherwise = stays_rolled ? Unroll::never : Unroll::driver;
    k_.loop(
        "step", workgroup_.steps(),
        [&](const Expr& step) { weights_ ? add_decoded(*weights_, step) : add(step); },
        loads_all_steps_at_once(s_, problem_, steps) ? Unroll::yes : otherwise);
    write(partition_.reduce(Reduction::sum, {sums_.begin(), sums_.end()}));
  }

 private:
  Expr first_column() const { return partition_.number() * s_.work_n; }
  Expr first_depth() const { return partition_.rank() * run_; }

  /// This invocation's run of each of its columns. Those of a sibling come last.
  Exprs b_of(const Expr& step) {
    Exprs elements;
    for (int j = 0; j < columns_; ++j) {
      for (int i = 0; i < run_; ++i)
        elements.push_back(
            workgroup_.b(step, first_column() + j % s_.work_n, first_depth() + i, j >= s_.work_n));
    }
    return elements;
  }

  /// The same of one row.
  Exprs a_of(const Expr& step, int row) {
    if (!staged_) {
      Exprs elements;
      for (int i = 0; i < run_; ++i) elements.push_back(workgroup_.a(step, row, first_depth() + i));
      return elements;
    }
    const Expr line = (workgroup_.steps() * row + step) * s_.slices + partition_.rank();
    Exprs words;
    for (int i = 0; i < run_; i += staged_->layout.lanes()) {
      for (const Expr& word : k_.load(staged_->memory, staged_->vector_at(line, i)))
        words.push_back(word);
    }
    return unpack_words(words, staged_->layout.dtype);
  }

  void stage_rows() {
    const TileLayout layout = layout_of_a(s_, problem_);
    if (layout.vectors() == 0) return;
    staged_ = Tile{k_.shared("rows", layout.vectors(), 4), 0, layout};
    const int runs = layout.outer / static_cast<int>(problem_.m);
    TileLoader loader(k_, layout, [&](const Expr& line, const Expr& depth) {
      return workgroup_.a(0, problem_.m == 1 ? 0 : line / runs, line % runs * run_ + depth);
    });
    loader.fetch();
    loader.commit(*staged_);
    k_.barrier();
  }

  void add(const Expr& step) {
    const Exprs b = b_of(step);
    std::vector<Exprs> a;
    for (int row = 0; row < problem_.m; ++row) a.push_back(a_of(step, row));
    const int at_once = s_.terms_at_once(problem_);
    const auto factor = [&](const Exprs& elements, int first) {
      if (at_once == 1) return cast(problem_.types.accumulator, elements[first]);
      return pack_words({elements.begin() + first, elements.begin() + first + at_once}).front();
    };
    for (int i = 0; i < run_; i += at_once) {
      for (int j = 0; j < std::ssize(sums_); ++j) {
        const Expr left = factor(a[j / columns_], i);
        const Expr right = factor(b, j % columns_ * run_ + i);
        sums_[j].set(sums_[j] + (at_once == 1 ? left * right : dot_bytes(left, right)));
      }
    }
  }

  void add_decoded(Prefetched& weights, const Expr& step) {
    const Exprs b = weights.take(step);
    for (int row = 0; row < problem_.m; ++row) {
      Exprs a = a_of(step, row);
      for (Expr& element : a) element = cast(f32, element);
      for (int j = 0; j < columns_; ++j) {
        const Var& sum = sums_[row * columns_ + j];
        sum.set(plus_scaled_blocks(sum, a, std::span(b).subspan(std::size_t{1} * j * run_, run_)));
      }
    }
  }

  void write(const Exprs& totals) {
    k_.when(partition_.rank() == 0, [&] {
      auto first = totals.begin();
      for (int row = 0; row < problem_.m; ++row, first += columns_)
        workgroup_.write(row, first_column(), {first, first + s_.work_n},
                         {first + s_.work_n, first + columns_});
    });
  }

  MatmulWorkgroup& workgroup_;
  Kernel& k_;
  const MatmulSchedule& s_;
  const MatmulProblem& problem_;
  int run_;      // Along k, for one invocation in one step.
  int columns_;  // Of one invocation, with those of a sibling.
  Partition partition_;
  std::optional<Prefetched> weights_;
  std::optional<Tile> staged_;
  std::vector<Var> sums_;
};

}  // namespace

void multiply_by_vectors(MatmulWorkgroup& workgroup) { VectorProduct(workgroup).run(); }

}  // namespace tilewright

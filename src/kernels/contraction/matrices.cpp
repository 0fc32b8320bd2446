#include <algorithm>

#include "kernels/contraction/forms.h"

namespace tilewright {
namespace {

class MatrixForm {
 public:
  explicit MatrixForm(Hooks& hooks)
      : hooks_(hooks),
        k_(hooks.kernel()),
        s_(hooks.schedule()),
        shape_(k_.caps().matrices.front()),
        down_(s_.tile_m / s_.work_m),
        rows_(s_.work_m / shape_.m),
        columns_(s_.work_n / shape_.n) {
    const Exprs counts{s_.slices, down_, s_.tile_n / s_.work_n};
    const Exprs place = unflatten(k_.local_id() / k_.caps().subgroup_size, counts);
    slice_ = place[0];
    band_ = place[1];
    first_column_ = place[2] * s_.work_n;
    for (int i = 0; i < rows_ * columns_; ++i) sums_.push_back(k_.zero_matrix("sum", shape_));
  }

  void run() {
    const int staging = staging_vectors(s_, shape_);
    const int vectors = std::max(operand_vectors(s_, hooks_.problem()), staging);
    memory_ = k_.shared("tiles", vectors, 4);
    for_each_tile(hooks_, memory_, [&](const Tile& a, const Tile& b) { multiply(a, b); });

    // Which lane holds which sum is the driver's secret, so they leave through workgroup memory,
    // as many rows of matrices at a time as it has room for.
    int batch = rows_;
    while (batch * staging > vectors || rows_ % batch != 0) --batch;
    k_.loop(
        "round", rows_ / batch,
        [&](const Expr& round) {
          for (int i = 0; i < rows_ / batch; ++i)
            k_.when(round == i, [&] { stage(i * batch, batch); });
          k_.barrier();
          write(round * batch * shape_.m, batch * shape_.m);
          if (batch < rows_) k_.barrier();
        },
        Unroll::yes);
  }

 private:
  Matrix load(MatrixUse use, const Tile& tile, const Expr& outer, const Expr& depth) {
    const bool column_major = tile.layout.along_k == (use == MatrixUse::b);
    return k_.load(use == MatrixUse::a ? "a" : "b", use, shape_,
                   {memory_, tile.vector_at(outer, depth), tile.layout.stride(), column_major});
  }

  void multiply(const Tile& tile_a, const Tile& tile_b) {
    const int slice_depth = s_.tile_k / s_.slices;
    const auto multiply_at = [&](const Expr& index) {
      const Expr depth = slice_ * slice_depth + index * shape_.k;
      std::vector<Matrix> a;
      for (int i = 0; i < rows_; ++i)
        a.push_back(load(MatrixUse::a, tile_a, band_ * s_.work_m + i * shape_.m, depth));
      // One of B's at a time: holding them all spills registers.
      for (int j = 0; j < columns_; ++j) {
        const Matrix b = load(MatrixUse::b, tile_b, first_column_ + j * shape_.n, depth);
        for (int i = 0; i < rows_; ++i) k_.multiply_add(sums_[i * columns_ + j], a[i], b);
      }
    };
    k_.loop("depth", slice_depth / shape_.k, multiply_at, Unroll::yes);
  }

  int stride() const { return s_.tile_n / 4 + 1; }

  /// Stores `count` rows of this subgroup's matrices, from row `first` on.
  void stage(int first, int count) {
    for (int i = 0; i < count; ++i) {
      const Expr row = ((slice_ * down_ + band_) * count + i) * shape_.m;
      for (int j = 0; j < columns_; ++j) {
        const Expr offset = row * stride() + (first_column_ + j * shape_.n) / 4;
        k_.store(sums_[(first + i) * columns_ + j], {memory_, offset, stride()});
      }
    }
  }

  /// Writes the staged `height` rows of each band of subgroups, which start at row `first` of it.
  void write(const Expr& first, int height) {
    const int staged_rows = down_ * height;
    const bool plenty = staged_rows * s_.tile_n >= 8 * k_.invocations();
    const int lanes = hooks_.problem().result_bytes == 2 && plenty ? 8 : 4;
    const int runs = s_.tile_n / lanes;
    const auto write_run = [&](const Expr& index) {
      const Expr number = index * k_.invocations() + k_.local_id();
      const Expr row = number / runs;
      const Expr column = number % runs * lanes;
      k_.when(row < staged_rows, [&] {
        Exprs sums(lanes, 0.0F);
        for (int slice = 0; slice < s_.slices; ++slice) {
          for (int lane = 0; lane < lanes; lane += 4) {
            const Exprs words =
                k_.load(memory_, (slice * staged_rows + row) * stride() + (column + lane) / 4);
            for (int i = 0; i < 4; ++i) sums[lane + i] = sums[lane + i] + bitcast(f32, words[i]);
          }
        }
        hooks_.write(row / height * s_.work_m + first + row % height, column, sums);
      });
    };
    k_.loop("run", ceil_div(Expr(staged_rows * runs), k_.invocations()), write_run, Unroll::yes);
  }

  Hooks& hooks_;
  Kernel& k_;
  const Schedule& s_;
  MatrixShape shape_;
  int down_;     // Subgroups along m.
  int rows_;     // A subgroup's matrices along m,
  int columns_;  // and along n.
  Expr slice_, band_, first_column_;
  std::vector<Matrix> sums_;
  Shared memory_;
};

}  // namespace

void multiply_in_matrices(Hooks& hooks) { MatrixForm(hooks).run(); }

}  // namespace tilewright

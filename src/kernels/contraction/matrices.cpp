#include "kernels/contraction/product.h"

namespace tilewright {
namespace {

class MatrixProduct final : public Product {
 public:
  MatrixProduct(Kernel& k, const Schedule& schedule)
      : k_(k),
        s_(schedule),
        shape_(k.caps().matrices.front()),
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

  void add(const Tile& tile_a, const Tile& tile_b) override {
    const int slice_depth = tile_a.layout.depth / s_.slices;
    const auto multiply_at = [&](const Expr& index) {
      const Expr depth = slice_ * slice_depth + index * shape_.k;
      std::vector<Matrix> a;
      for (int i = 0; i < rows_; ++i) a.push_back(load(MatrixUse::a, tile_a, row(i), depth));
      // One of B's at a time: holding them all spills registers.
      for (int j = 0; j < columns_; ++j) {
        const Matrix b = load(MatrixUse::b, tile_b, column(j), depth);
        for (int i = 0; i < rows_; ++i) k_.multiply_add(sum(i, j), a[i], b);
      }
    };
    k_.loop("depth", slice_depth / shape_.k, multiply_at, Unroll::yes);
  }

  void scale_rows(Shared factors) override {
    for (int i = 0; i < rows_; ++i) {
      // With a stride of 0, every column is the same.
      const Matrix factor = k_.load("factor", MatrixUse::sum, shape_, {factors, row(i), 0, true});
      for (int j = 0; j < columns_; ++j) k_.scale(sum(i, j), factor);
    }
  }

  void store(const Tile& tile) override {
    for (int i = 0; i < rows_; ++i) {
      for (int j = 0; j < columns_; ++j)
        k_.store(sum(i, j), {tile.memory, tile.vector_at(row(i), column(j)), tile.layout.stride});
    }
  }

  void row_barrier() override { k_.subgroup_barrier(); }

  // Which lane holds which sum is the driver's secret, so they leave through workgroup memory, as
  // many rows of matrices at a time as it has room for.
  void drain(Shared memory, int vectors, int lanes, const Write& write) override {
    int batch = rows_;
    while (batch * staging_vectors(s_, shape_) > vectors || rows_ % batch != 0) --batch;
    const auto drain_batch = [&](const Expr& round) {
      for (int i = 0; i < rows_ / batch; ++i)
        k_.when(round == i, [&] { stage(memory, i * batch, batch); });
      k_.barrier();
      write_staged(memory, round * batch * shape_.m, batch * shape_.m, lanes, write);
      if (batch < rows_) k_.barrier();
    };
    k_.loop("round", rows_ / batch, drain_batch, Unroll::yes);
  }

 private:
  Matrix sum(int i, int j) const { return sums_[i * columns_ + j]; }
  Expr row(int i) const { return band_ * s_.work_m + i * shape_.m; }
  Expr column(int j) const { return first_column_ + j * shape_.n; }
  int stride() const { return s_.tile_n / 4 + 1; }

  Matrix load(MatrixUse use, const Tile& tile, const Expr& outer, const Expr& depth) {
    const bool column_major = tile.layout.along_k == (use == MatrixUse::b);
    return k_.load(use == MatrixUse::a ? "a" : "b", use, shape_,
                   {tile.memory, tile.vector_at(outer, depth), tile.layout.stride, column_major});
  }

  /// Stores `count` rows of this subgroup's matrices, from row `first` on.
  void stage(Shared memory, int first, int count) {
    for (int i = 0; i < count; ++i) {
      const Expr staged_row = ((slice_ * down_ + band_) * count + i) * shape_.m;
      for (int j = 0; j < columns_; ++j)
        k_.store(sum(first + i, j), {memory, staged_row * stride() + column(j) / 4, stride()});
    }
  }

  /// Writes the staged `height` rows of each band of subgroups, which start at row `first` of it.
  void write_staged(Shared memory, const Expr& first, int height, int most_lanes,
                    const Write& write) {
    const int staged_rows = down_ * height;
    const int lanes = staged_rows * s_.tile_n >= most_lanes * k_.invocations() ? most_lanes : 4;
    const int runs = s_.tile_n / lanes;
    const auto write_run = [&](const Expr& index) {
      const Expr number = index * k_.invocations() + k_.local_id();
      const Expr line = number / runs;
      const Expr start = number % runs * lanes;
      k_.when(line < staged_rows, [&] {
        Exprs sums(lanes, 0.0F);
        for (int slice = 0; slice < s_.slices; ++slice) {
          for (int lane = 0; lane < lanes; lane += 4) {
            const Exprs words =
                k_.load(memory, (slice * staged_rows + line) * stride() + (start + lane) / 4);
            for (int i = 0; i < 4; ++i) sums[lane + i] = sums[lane + i] + bitcast(f32, words[i]);
          }
        }
        write(line / height * s_.work_m + first + line % height, start, sums);
      });
    };
    k_.loop("run", ceil_div(Expr(staged_rows * runs), k_.invocations()), write_run, Unroll::yes);
  }

  Kernel& k_;
  Schedule s_;
  MatrixShape shape_;
  int down_;     // Subgroups along m.
  int rows_;     // A subgroup's matrices along m,
  int columns_;  // and along n.
  Expr slice_, band_, first_column_;
  std::vector<Matrix> sums_;
};

}  // namespace

std::unique_ptr<Product> matrix_product(Kernel& kernel, const Schedule& schedule) {
  return std::make_unique<MatrixProduct>(kernel, schedule);
}

}  // namespace tilewright

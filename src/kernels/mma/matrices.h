// A product on cooperative matrices.
#pragma once

#include "kernels/mma/product.h"

namespace tilewright {

/// Each subgroup has a block of matrices, which `i` counts down and `j` across.
class MatrixProduct final : public TileProduct {
 public:
  using Take = std::function<Matrix(int index)>;

  /// If `gathered` is not 0, the columns of each so many matrices of B are in the order of
  /// MatrixPart::gathered, and so are the result's.
  MatrixProduct(Kernel& k, const Tiling& tiling, int gathered = 0);

  const MatrixMultiply& instruction() const { return instruction_; }

  int rows() const { return s_.work_m / shape_.m; }
  int columns() const { return s_.work_n / shape_.n; }
  Matrix accumulator(int i, int j) const { return accumulators_[i * columns() + j]; }

  // Where a matrix starts in the workgroup's tile.
  Expr row(int i) const { return band_ * s_.work_m + i * shape_.m; }
  Expr column(int j) const { return first_column_ + j * shape_.n; }

  void add(const Tile& a, const Tile& b) override;

  /// Adds the product of one column of matrices with row `index` of those in `b`.
  void add(const Take& take_a, const Tile& b, int index);

  // How many matrices a subgroup has along the k of one tile, and where each starts.
  int depths() const { return s_.tile_k / s_.slices / shape_.k; }
  Expr depth(const Expr& index) const { return (slice_ * depths() + index) * shape_.k; }

  /// Loads the matrices of a tile that are number `index` along k.
  Take from(const Tile& tile, MatrixUse use, const Expr& index);

  /// Adds the product of a column of A's matrices and a row of B's.
  void multiply(const Take& take_a, const Take& take_b,
                const std::function<void(int j)>& done_with_b = {});

  void scale_rows(Shared factors) override;

  /// Has `change` edit the accumulators in `tile`, as many columns at a time as that has. A
  /// subgroup's block must be as wide as the product.
  void pass_through(const Tile& tile, const std::function<void()>& change);

  void copy_to(const Tile& tile) override;
  void row_barrier() override { k_.subgroup_barrier(); }
  void store(Shared memory, int vectors, const Write& write) override;

 private:
  int stride() const { return s_.tile_n / 4 + 1; }

  /// Hands over this invocation's accumulators in row `i` of matrices, whose columns are gathered.
  void for_each_run(int i, const Write& take);
  void stage(Shared memory, int first, int count);
  void write_staged(Shared memory, const Expr& first, int height, const Write& write);

  Kernel& k_;
  Tiling s_;
  MatrixMultiply instruction_;
  MatrixShape shape_;
  int down_;  // Subgroups along m.
  int gathered_;
  Expr slice_, band_, first_column_;
  std::vector<Matrix> accumulators_;
};

}  // namespace tilewright

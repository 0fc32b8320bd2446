// The elements of a cooperative matrix that one invocation holds.
#pragma once

#include "shader/kernel.h"

namespace tilewright {

/// It needs Capabilities::matrix_layout. Elements are numbered as `Kernel::words_of` gives them.
/// The part of a B needs `b_layout`, and is that of its transpose.
class MatrixPart {
 public:
  explicit MatrixPart(const Kernel& kernel, MatrixUse use = MatrixUse::accumulator);

  int size() const { return static_cast<int>(layout_.elements.size()); }

  /// How far an element is below the first. That is the same in every invocation.
  int rows_down(int element) const { return layout_.elements[element] / columns_; }

  Expr row(int element) const { return first_row_ + rows_down(element); }
  Expr column(int element) const { return first_column_ + layout_.elements[element] % columns_; }

  /// The bits of a lane's number that tell apart the lanes which share a row.
  const std::vector<int>& row_mates() const { return row_mates_; }

  /// How many elements it has in each of its rows.
  int run() const { return columns_ >> row_mates_.size(); }

  /// Where `column` goes if the columns are permuted so that each invocation's are contiguous.
  Expr gathered(const Expr& column) const;

  /// The same among `count` matrices side by side, for a column of matrix number `index`.
  Expr gathered(const Expr& column, const Expr& index, int count) const;

  /// Where this invocation's columns start then, and how far from there an element of it lies.
  Expr first_gathered(int count) const { return gathered(column(0)) * count; }
  int along_run(int element, int index) const {
    return index * run() + gathered(column(element) - column(0)).id();
  }

 private:
  MatrixLayout layout_;
  int columns_;
  Expr first_row_ = 0;
  Expr first_column_ = 0;
  std::vector<int> row_mates_;
};

}  // namespace tilewright


#include "kernels/mma/matrix_part.h"

#include <algorithm>

namespace tilewright {

MatrixPart::MatrixPart(const Kernel& kernel, MatrixUse use)
    : layout_((use == MatrixUse::b ? kernel.caps().b_layout : kernel.caps().matrix_layout)
                  .value_or(MatrixLayout())),
      columns_(kernel.caps().matrix_shape(f16, f32).n) {
  for (int bit = 1; const int step : layout_.lane_bits) {
    const Expr set = kernel.local_id() / bit % 2;
    first_row_ = first_row_ + set * (step / columns_);
    first_column_ = first_column_ + set * (step % columns_);
    if (step < columns_) row_mates_.push_back(bit);
    bit *= 2;
  }
}

Expr MatrixPart::gathered(const Expr& column) const {
  Expr place = 0;
  int own_step = 1;
  int mate_step = run();
  for (int bit = 1; bit < columns_; bit *= 2) {
    int& step = std::ranges::count(layout_.lane_bits, bit) > 0 ? mate_step : own_step;
    place = place + column / bit % 2 * step;
    step *= 2;
  }
  return place;
}

Expr MatrixPart::gathered(const Expr& column, const Expr& index, int count) const {
  const Expr place = gathered(column);
  return (place / run() * count + index) * run() + place % run();
}

}  // namespace tilewright

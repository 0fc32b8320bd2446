// Convolution on fragment shaders. The patches of a band of output pixels are copied into a matrix,
// so that the dot products that follow read whole texels in sequence, with no edges to check.

#include "kernels/fragment/im2col.h"

#include <algorithm>

#include "core/error.h"
#include "kernels/fragment/quads.h"
#include "kernels/mma/operand_facts.h"
#include "kernels/pull/pull.h"

namespace tilewright {
namespace {

constexpr int64_t kMostBandBytes = 32 << 20;

/// A band has a multiple of this many rows, so its results start a texel whatever their type.
constexpr int64_t kRowUnit = kTexelBytes;

/// The rows of A, over all batches, in bands whose patches share one buffer.
class Bands {
 public:
  /// Each element takes `spacing` places in the buffer.
  Bands(const Task& task, DType dtype, int spacing)
      : task_(task),
        main_op_(task.group.main_op),
        extents_(main_op_),
        rows_(extents_.batch * extents_.m),
        depth_(extents_.k),
        spacing_(spacing) {
    const int64_t most = std::min(kMostBandBytes, task.caps.max_binding_bytes);
    const int64_t unit_bytes =
        kRowUnit * std::max<int64_t>(depth_.present(), 1) * spacing * bytes_of(dtype);
    height_ = std::max<int64_t>(most / unit_bytes, 1) * kRowUnit;
    // Rows that change between runs are guarded only to a power of 2, and later bands may be empty.
    while (rows_ > count_ * height_) count_ += rows_.is_constant() ? 1 : count_;
    patches_ = task.scratch("patches", {dtype, {min(rows_, height_), depth_, spacing}});
  }

  int count() const { return count_; }
  const Extents& extents() const { return extents_; }

  /// The addresses of the results that `band` is for.
  Dim first_result(int band) const { return extents_.n * band * height_; }
  Dim end_result(int band) const { return extents_.n * min(rows_, (band + 1) * height_); }

  /// Copies the patches of `band`.
  Pass copy(int band) const {
    const int lanes = kTexelBytes / bytes_of(patches_.dtype()) / spacing_;
    const Dim rows = max(min(rows_ - band * height_, height_), 0);
    Kernel k = Kernel::of_items("im2col", task_.caps, ceil_div(rows * depth_, lanes));
    Operands operands(k, task_, patches_);
    const Expr first = count_ == 1 ? Expr(0) : k.parameter("band", band, count_) * height_;
    const Value& a = main_op_->inputs[0];
    Exprs elements;
    for (int lane = 0; lane < lanes; ++lane) {
      // Lanes past the end repeat the last row, into the buffer's padding.
      const Expr address = k.item() * lanes + lane;
      const Expr row = first + address / depth_.expr();
      Position at = unflatten(
          divides(lanes, depth_) ? assume_below(row, rows_.expr()) : min(row, rows_.expr() - 1),
          row_extents());
      at.push_back(address % depth_.expr());
      const Expr element = operands.element(a, at);
      elements.push_back(patches_.dtype() == f16 ? saturate_to_f16(element) : element);
    }
    elements.resize(elements.size() * spacing_, elements.back());
    operands.store(k.item() * elements.size(), elements);
    return operands.finish(text("im2col {}, band {} of {}", a.type(), band + 1, count_));
  }

  /// The element of A at `position`, which is in the band that was copied last.
  Expr read(Operands& operands, Position position) const {
    const Expr depth = position.back();
    position.pop_back();
    const Expr row = flatten(position, row_extents());
    return operands.load_scratch(
        patches_, ((count_ == 1 ? row : row % height_) * depth_.expr() + depth) * spacing_);
  }

 private:
  Exprs row_extents() const {
    return exprs(std::span(main_op_.shape()).first(main_op_.rank() - 1));
  }

  const Task& task_;
  const Value& main_op_;
  Extents extents_;
  Dim rows_;
  Dim depth_;
  int spacing_;
  int64_t height_ = 0;
  int count_ = 1;
  Value patches_;
};

/// One sum of `band` in each texel of `sums`.
Pass unpacked_dot(const Task& task, const Bands& bands, int band, const Value& sums) {
  const Value& main_op = task.group.main_op;
  Kernel k = Kernel::of_items("unpacked_dot", task.caps, bands.end_result(band));
  Operands operands(k, task, sums);
  const Expr first =
      bands.count() == 1 ? Expr(0) : k.parameter("first", bands.first_result(band), INT32_MAX);
  k.when(k.item() >= first, [&] {
    const Position at = position_at(k.item(), main_op.shape(), task.group.main_op_order);
    const Var total = k.var("total", integer_constant(sums.dtype(), 0));
    k.loop("step", bands.extents().k.expr(), [&](const Expr& step) {
      total.set(total + reduction_term(operands, main_op, at, {step}, {},
                                       std::bind_front(&Bands::read, &bands)));
    });
    operands.store(k.item() * sums.dim(1).expr(), Exprs(sums.dim(1).fixed(), total));
  });
  return operands.finish(text("unpacked dot {}", main_op.type()));
}

}  // namespace

Passes multiply_patches(const Task& task) {
  const Bands bands(task, task.group.half_operands ? f16 : task.group.main_op.dtype(), 1);
  const ReadOperand read = std::bind_front(&Bands::read, &bands);
  Passes passes;
  for (int band = 0; band < bands.count(); ++band) {
    passes.push_back(bands.copy(band));
    std::optional<Dim> first;
    if (bands.count() > 1) first = bands.first_result(band);
    passes.push_back(pull_band(task, first, bands.end_result(band), read));
  }
  return passes;
}

Passes multiply_unpacked(const Task& task) {
  const DType dtype = accumulator_type(task.group.main_op.dtype());
  const int spacing = kTexelBytes / bytes_of(dtype);
  const Bands bands(task, dtype, spacing);
  const Value sums = task.scratch("sums", {dtype, {task.group.main_op.size(), spacing}});
  Passes passes;
  for (int band = 0; band < bands.count(); ++band) {
    passes.push_back(bands.copy(band));
    passes.push_back(unpacked_dot(task, bands, band, sums));
  }
  passes.push_back(pack_sums(task, [&](Operands& operands, const Expr& address) {
    return operands.load_scratch(sums, address * spacing);
  }));
  return passes;
}

}  // namespace tilewright

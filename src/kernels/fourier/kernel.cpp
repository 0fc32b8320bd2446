#include "kernels/fourier/kernel.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "graph/ops/shapes.h"
#include "graph/ops/signal/fourier.h"
#include "kernels/distribute.h"
#include "kernels/fourier/butterfly.h"
#include "kernels/ranking.h"

namespace tilewright {
namespace {

constexpr int kMostInvocations = 256;
constexpr int kInvocationsUnit = 32;

/// A workgroup takes transforms of about this many points in all.
constexpr int kPointsInGroup = 1024;

/// Transforms whose points are interleaved share transactions of memory. So a workgroup takes twice
/// as many of those, and at least this many.
constexpr int kInterleaved = 4;

int transforms_in_group(const Value& node, const Capabilities& caps) {
  const auto length = static_cast<int>(node->inputs[0].dim(1).fixed());
  const int wanted = node.dim(2).is(1) ? std::max(kPointsInGroup / length, 1)
                                       : std::max(2 * kPointsInGroup / length, kInterleaved);
  const int64_t all = (node.dim(0) * node.dim(2)).expr().integer().value_or(wanted);
  const auto count =
      std::min<int64_t>({wanted, all, caps.shared_bytes / kFourierPointBytes / length});
  return static_cast<int>(node.dim(2).is(1) ? count : std::bit_floor<uint64_t>(count));
}

class FourierKernel {
 public:
  explicit FourierKernel(const Task& task)
      : node_(task.group.main_op),
        x_(node_->inputs[0]),
        radices_(node_->window),
        length_(x_.dim(1).fixed()),
        count_(node_.dim(0) * node_.dim(2)),
        together_(transforms_in_group(node_, task.caps)),
        k_(Kernel::of_groups(
            "fourier", task.caps, ceil_div(count_, together_),
            std::min({round_up(together_ * length_ / radices_.back().fixed(), kInvocationsUnit),
                      kMostInvocations, task.caps.max_invocations}))),
        operands_(k_, task),
        points_(k_.shared("points", together_ * static_cast<int>(stride_of(-1)), 2)) {}

  Pass run() {
    for (int step = 0; step < steps(); ++step) {
      if (step > 0) k_.barrier();
      distribute(k_, together_ * length_ / radices_[step],
                 [&](const Expr& number) { take_butterfly(step, number); });
    }
    return operands_.finish(text("fourier {}×{}×{}: radices={} together={}", node_.dim(0), length_,
                                 node_.dim(2), radices_, together_));
  }

 private:
  int steps() const { return static_cast<int>(radices_.size()); }

  /// In workgroup memory, of a digit or, for -1, of a transform. Each is odd, so that neighbouring
  /// invocations reach different banks whichever digit they differ in.
  int64_t stride_of(int digit) const {
    return digit + 1 == steps() ? 1 : (radices_[digit + 1].fixed() * stride_of(digit + 1)) | 1;
  }

  /// Whether the points of one transform are neighbours in the memory that they are read from.
  bool reads_along_transforms() {
    const auto load = [&](int point) {
      return operands_.largest_load(operands_.element(x_, {0, point, 0, 0}));
    };
    const Expr first = load(0);
    const Expr second = load(1);
    if (!first.defined() || !second.defined()) return true;
    return std::abs((second.arg(1) - first.arg(1)).integer().value_or(INT32_MAX)) <= 2;
  }

  void take_butterfly(int step, const Expr& number) {
    const bool is_last = step + 1 == steps();
    const int64_t radix = radices_[step].fixed();
    const int64_t butterflies = length_ / radix;
    // Neighbouring invocations take what is adjacent in the buffer that the step reads or writes.
    const bool interleaves = step == 0 ? !reads_along_transforms() : is_last && !node_.dim(2).is(1);
    const Expr own = interleaves ? number % together_ : number / butterflies;
    const Expr index =
        k_.let("butterfly", interleaves ? number / together_ : number % butterflies, butterflies);
    const Expr transform = k_.group_id() * together_ + own;
    k_.when(transform < count_.expr(), [&] {
      const Position line = unflatten(k_.let("transform", transform, count_.expr()),
                                      exprs(Shape{node_.dim(0), node_.dim(2)}));
      const Expr first = own * stride_of(-1) + offset_of(step, index);
      std::vector<Complex> points;
      for (int i = 0; i < radix; ++i) {
        points.push_back(step == 0 ? input(line, i * butterflies + index)
                                   : load(first + i * stride_of(step)));
      }
      points = butterfly(points);
      for (int i = 0; i < radix; ++i) {
        if (is_last) {
          output(line, i * butterflies + index, points[i]);
        } else {
          store(first + i * stride_of(step),
                i == 0 ? points[i] : points[i] * twiddle(step, index, i));
        }
      }
    });
  }

  /// Where the first point of a butterfly is. `index` has the other digits: in the last step, in
  /// the order of the result.
  Expr offset_of(int step, Expr index) const {
    Expr offset = 0;
    for (int i = 0; i < steps(); ++i) {
      const int digit = step + 1 == steps() ? i : steps() - 1 - i;
      if (digit == step) continue;
      offset = offset + index % radices_[digit].expr() * stride_of(digit);
      index = index / radices_[digit].expr();
    }
    return offset;
  }

  Complex twiddle(int step, const Expr& index, int frequency) {
    const Expr power = index % product(part(radices_, step + 1)).expr() * frequency *
                       product(part(radices_, 0, step)).expr();
    const Value& roots = node_->inputs[1];
    return {operands_.element(roots, {power, 0}), operands_.element(roots, {power, 1})};
  }

  Complex input(const Position& line, const Expr& point) {
    const auto part = [&](int i) {
      return fence(operands_.element(x_, {line[0], point, line[1], i}));
    };
    return {part(0), x_.dim(3).is(2) ? part(1) : constant(f32, 0)};
  }

  void output(const Position& line, const Expr& bin, const Complex& value) {
    const Expr bins = node_.dim(1).expr();
    k_.when(bin < bins, [&] {
      const Position at{line[0], assume_below(bin, bins), line[1], 0};
      operands_.store_results(flatten(at, exprs(node_.shape())), {value.real, value.imaginary});
    });
  }

  Complex load(const Expr& place) {
    const Exprs words = k_.load(points_, place);
    return {bitcast(f32, words[0]), bitcast(f32, words[1])};
  }

  void store(const Expr& place, const Complex& value) {
    k_.store(points_, place, {to_word(value.real), to_word(value.imaginary)});
  }

  const Value& node_;
  const Value& x_;
  const Shape& radices_;
  int64_t length_;
  Dim count_;
  int together_;
  Kernel k_;
  Operands operands_;
  Shared points_;
};

}  // namespace

Pass fourier_pass(const Task& task) { return FourierKernel(task).run(); }

}  // namespace tilewright

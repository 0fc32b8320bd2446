// Many expressions over symbols, evaluated together. Every run needs its stage's guards and sizes,
// which have most of their parts in common, so each part is worked out once and nothing is
// allocated for it.
#pragma once

#include <span>
#include <vector>

#include "core/expr.h"

namespace tilewright {

/// It gives what `evaluate` would for each expression.
class Formulas {
 public:
  Formulas() = default;
  explicit Formulas(const Exprs& expressions);

  std::vector<int64_t> values(std::span<const int64_t> symbols) const;

  /// Whether none is 0. It stops at the first that is, as later ones may rely on that one.
  bool all_hold(std::span<const int64_t> symbols) const;

 private:
  /// A constant or a symbol, whose number is `last`, or an operation on two earlier parts. Any
  /// other expression is an Op::variable, which `evaluate` works out from `others_[last]`.
  struct Part {
    Op op = Op::constant;
    int first = 0;
    int64_t last = 0;
  };

  /// Works out the parts from `begin` to `end`, after those before them.
  void compute(int begin, int end, int64_t* known, std::span<const int64_t> symbols) const;

  Exprs others_;
  std::vector<Part> parts_;
  std::vector<int> results_;  // The part that is each expression.
};

}  // namespace tilewright

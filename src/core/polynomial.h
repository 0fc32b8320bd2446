// An index taken apart into a sum of products, for algebra on it.
#pragma once

#include <optional>
#include <vector>

#include "core/expr.h"

namespace tilewright {

struct Term {
  int64_t coefficient = 1;
  Exprs factors = {};  ///< None is a constant, a sum or a product.

  /// This over `divisor`, if that leaves a term.
  std::optional<Term> over(const Term& divisor) const;
  Expr expr() const;
};

/// The greatest term that divides both.
Term common_factor(const Term& a, const Term& b);

class Polynomial {
 public:
  Polynomial() = default;
  explicit Polynomial(const Expr& index);
  explicit Polynomial(std::vector<Term> terms);

  /// Unlike, nonzero, and ordered so that what varies least comes first, but a constant last. A
  /// compiler can then hoist the front of a sum from loops, and fold its end into an instruction.
  const std::vector<Term>& terms() const { return terms_; }
  int64_t constant() const;
  Expr expr() const;

  friend Polynomial operator+(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);

 private:
  std::vector<Term> terms_;
};

}  // namespace tilewright

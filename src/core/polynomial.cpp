#include "core/polynomial.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "core/simplify.h"

namespace tilewright {
namespace {

/// The order of a term's factors: the one that varies most is first.
bool precedes(const Expr& a, const Expr& b) {
  return std::pair(b.node().latest, a.hash()) < std::pair(a.node().latest, b.hash());
}

bool precedes_term(const Term& a, const Term& b) {
  if (a.factors.empty() || b.factors.empty()) return a.factors.size() > b.factors.size();
  return std::lexicographical_compare(a.factors.begin(), a.factors.end(), b.factors.begin(),
                                      b.factors.end(),
                                      [](const Expr& x, const Expr& y) { return precedes(y, x); });
}

Term term_of(const Expr& e) {
  if (e.is_constant()) return {e.node().id};
  if (e.op() != Op::multiply) return {1, {e}};
  Term term{1, e.args()};
  if (term.factors.back().is_constant()) {
    term.coefficient = term.factors.back().node().id;
    term.factors.pop_back();
  }
  return term;
}

Expr combine(Op op, Exprs parts) {
  return parts.size() == 1 ? parts[0] : make_raw({.op = op, .args = std::move(parts)});
}

}  // namespace

std::optional<Term> Term::over(const Term& divisor) const {
  if (divisor.coefficient <= 0 || coefficient % divisor.coefficient != 0) return std::nullopt;
  Term quotient{coefficient / divisor.coefficient};
  std::set_difference(factors.begin(), factors.end(), divisor.factors.begin(),
                      divisor.factors.end(), std::back_inserter(quotient.factors), precedes);
  if (quotient.factors.size() + divisor.factors.size() != factors.size()) return std::nullopt;
  return quotient;
}

Expr Term::expr() const {
  Exprs parts = factors;
  if (coefficient != 1 || parts.empty()) parts.emplace_back(coefficient);
  return combine(Op::multiply, std::move(parts));
}

Term common_factor(const Term& a, const Term& b) {
  const bool negatable = a.coefficient != INT64_MIN && b.coefficient != INT64_MIN;
  Term common{negatable ? std::gcd(a.coefficient, b.coefficient) : 1};
  std::set_intersection(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(),
                        std::back_inserter(common.factors), precedes);
  return common;
}

Polynomial::Polynomial(const Expr& index) {
  if (index.op() == Op::add) {
    for (const Expr& part : index.args()) terms_.push_back(term_of(part));
  } else if (!index.is(0)) {
    terms_.push_back(term_of(index));
  }
}

Polynomial::Polynomial(std::vector<Term> terms) {
  std::sort(terms.begin(), terms.end(), precedes_term);
  for (Term& term : terms) {
    if (terms_.empty() || precedes_term(terms_.back(), term)) {
      terms_.push_back(std::move(term));
    } else {
      terms_.back().coefficient = checked_add(terms_.back().coefficient, term.coefficient);
    }
  }
  std::erase_if(terms_, [](const Term& term) { return term.coefficient == 0; });
}

int64_t Polynomial::constant() const {
  return !terms_.empty() && terms_.back().factors.empty() ? terms_.back().coefficient : 0;
}

Expr Polynomial::expr() const {
  if (terms_.empty()) return 0;
  Exprs parts;
  for (const Term& term : terms_) parts.push_back(term.expr());
  return combine(Op::add, std::move(parts));
}

Polynomial operator+(const Polynomial& a, const Polynomial& b) {
  std::vector<Term> terms = a.terms_;
  terms.insert(terms.end(), b.terms_.begin(), b.terms_.end());
  return Polynomial(std::move(terms));
}

Polynomial operator-(const Polynomial& a, const Polynomial& b) {
  Polynomial negated = b;
  for (Term& term : negated.terms_) term.coefficient = checked_multiply(term.coefficient, -1);
  return a + negated;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  std::vector<Term> terms;
  for (const Term& x : a.terms_) {
    for (const Term& y : b.terms_) {
      Term& product = terms.emplace_back(Term{checked_multiply(x.coefficient, y.coefficient)});
      std::merge(x.factors.begin(), x.factors.end(), y.factors.begin(), y.factors.end(),
                 std::back_inserter(product.factors), precedes);
    }
  }
  return Polynomial(std::move(terms));
}

}  // namespace tilewright

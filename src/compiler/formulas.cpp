#include "compiler/formulas.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "core/dim.h"
#include "core/simplify.h"

namespace tilewright {
namespace {

/// Whether it is common arithmetic or logic, on sizes and conditions alone.
bool is_plain(const Expr& e) {
  constexpr std::array kOps{Op::add,  Op::multiply,   Op::min,     Op::max,   Op::equal,
                            Op::less, Op::less_equal, Op::bit_and, Op::bit_or};
  const auto has_plain_type = [](const Expr& x) {
    return x.dtype() == kIndex || x.dtype() == boolean;
  };
  const bool is_common = std::ranges::count(kOps, e.op()) > 0 ||
                         (e.op() == Op::bit_not && e.dtype() == boolean) || e.op() == Op::divide;
  return is_common && has_plain_type(e) && std::ranges::all_of(e.args(), has_plain_type);
}

}  // namespace

Formulas::Formulas(const Exprs& expressions) {
  std::unordered_map<Hash, int> numbers;
  const auto append = [&](const Part& part) {
    parts_.push_back(part);
    return static_cast<int>(parts_.size()) - 1;
  };
  const auto add = [&](const auto& self, const Expr& e) -> int {
    if (const auto found = numbers.find(e.hash()); found != numbers.end()) return found->second;
    const Expr::Node& node = e.node();
    if (node.op == Op::constant || (node.op == Op::symbol && !node.definition.defined()))
      return numbers[e.hash()] = append({.op = node.op, .last = node.id});
    if (!is_plain(e)) {
      others_.push_back(e);
      return numbers[e.hash()] = append({.op = Op::variable, .last = std::ssize(others_) - 1});
    }
    int total = self(self, e.arg(0));
    if (node.op == Op::bit_not) total = append({node.op, total});
    for (const Expr& argument : std::span(e.args()).subspan(1))
      total = append({node.op, total, self(self, argument)});
    return numbers[e.hash()] = total;
  };
  for (const Expr& e : expressions) results_.push_back(add(add, e));
}

void Formulas::compute(int begin, int end, int64_t* known, std::span<const int64_t> symbols) const {
  const auto value_of = [&](const Part& part) -> int64_t {
    const auto [op, first, last] = part;
    switch (op) {
      case Op::constant: return last;
      case Op::symbol: return symbols[last];
      case Op::add: return checked_add(known[first], known[last]);
      case Op::multiply: return checked_multiply(known[first], known[last]);
      case Op::divide:
        if (known[last] > 0) return floor_divide(known[first], known[last]);
        return evaluate(Expr(known[first]) / Expr(known[last]), symbols);
      case Op::min: return std::min(known[first], known[last]);
      case Op::max: return std::max(known[first], known[last]);
      case Op::equal: return known[first] == known[last] ? 1 : 0;
      case Op::less: return known[first] < known[last] ? 1 : 0;
      case Op::less_equal: return known[first] <= known[last] ? 1 : 0;
      case Op::bit_and: return known[first] & known[last];
      case Op::bit_or: return known[first] | known[last];
      case Op::bit_not: return 1 - known[first];
      default: return evaluate(others_[last], symbols);
    }
  };
  for (int i = begin; i < end; ++i) known[i] = value_of(parts_[i]);
}

std::vector<int64_t> Formulas::values(std::span<const int64_t> symbols) const {
  std::vector<int64_t> known(parts_.size());
  compute(0, static_cast<int>(parts_.size()), known.data(), symbols);
  std::vector<int64_t> results(results_.size());
  std::ranges::transform(results_, results.begin(), [&](int result) { return known[result]; });
  return results;
}

bool Formulas::all_hold(std::span<const int64_t> symbols) const {
  std::vector<int64_t> known(parts_.size());
  int computed = 0;
  return std::ranges::all_of(results_, [&](int result) {
    if (computed <= result)
      compute(std::exchange(computed, result + 1), result + 1, known.data(), symbols);
    return known[result] != 0;
  });
}

}  // namespace tilewright

// Interval arithmetic. The least and greatest int64_t stand for the infinities.
#include <algorithm>

#include "core/error.h"
#include "core/simplify.h"

namespace tilewright {
namespace {

bool infinite(int64_t x) { return x == INT64_MIN || x == INT64_MAX; }

bool sum_overflows(int64_t a, int64_t b) { return b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b; }

bool product_overflows(int64_t a, int64_t b) {
  const auto size = [](int64_t x) { return x < 0 ? 0 - static_cast<uint64_t>(x) : x; };
  if (a == 1 || b == 1 || (size(a) | size(b)) >> 31U == 0) return false;
  return b != 0 && size(a) > INT64_MAX / size(b);
}

int64_t end_sum(int64_t a, int64_t b, int64_t unbounded) {
  return infinite(a) || infinite(b) || sum_overflows(a, b) ? unbounded : a + b;
}

int64_t end_product(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  if (!infinite(a) && !infinite(b) && !product_overflows(a, b)) return a * b;
  return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
}

Interval operator+(Interval a, Interval b) {
  return {end_sum(a.low, b.low, INT64_MIN), end_sum(a.high, b.high, INT64_MAX)};
}

Interval operator*(Interval a, Interval b) {
  const auto [low, high] = std::minmax({end_product(a.low, b.low), end_product(a.low, b.high),
                                        end_product(a.high, b.low), end_product(a.high, b.high)});
  return {low, high};
}

Interval operator/(Interval a, Interval divisor) {
  const int64_t least = std::max<int64_t>(divisor.low, 1);
  const int64_t most = std::max(divisor.high, least);
  return {a.low == INT64_MIN ? a.low : floor_divide(a.low, a.low < 0 ? least : most),
          a.high == INT64_MAX ? a.high : floor_divide(a.high, a.high < 0 ? most : least)};
}

Interval below(const Expr& end) {
  const int64_t high = end.node().range.high;
  return {0, infinite(high) ? INT64_MAX : std::max<int64_t>(high - 1, 0)};
}

[[noreturn]] void overflow() { fail(ErrorKind::invalid_model, "a size overflows 64 bits"); }

}  // namespace

int64_t checked_add(int64_t a, int64_t b) {
  if (sum_overflows(a, b)) overflow();
  return a + b;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  if (product_overflows(a, b)) overflow();
  return a * b;
}

Interval index_range(const Expr::Node& node) {
  const auto of = [&](std::size_t i) { return node.args[i].node().range; };
  switch (node.op) {
    case Op::constant: return {node.id, node.id};
    case Op::add:
    case Op::multiply: {
      Interval total = of(0);
      for (std::size_t i = 1; i < node.args.size(); ++i) {
        total = node.op == Op::add ? total + of(i) : total * of(i);
      }
      return total;
    }
    case Op::divide: return of(0) / of(1);
    case Op::remainder: return below(node.args[1]);
    case Op::below:
      return {std::max<int64_t>(of(0).low, 0), std::min(of(0).high, below(node.args[1]).high)};
    case Op::min: return {std::min(of(0).low, of(1).low), std::min(of(0).high, of(1).high)};
    case Op::max: return {std::max(of(0).low, of(1).low), std::max(of(0).high, of(1).high)};
    case Op::select: return {std::min(of(1).low, of(2).low), std::max(of(1).high, of(2).high)};
    case Op::cast: return node.args[0].dtype() == boolean ? Interval{0, 1} : Interval{};
    default: return node.bound.defined() ? below(node.bound) : node.range;
  }
}

}  // namespace tilewright

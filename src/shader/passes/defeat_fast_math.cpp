// Vulkan, WGSL and GLSL ES all let a driver reassociate floats and assume that none is infinite or
// NaN. The hardware computes them rightly; it is the compilers that take the licence. So a value is
// hidden from the compiler, by adding to its bits a zero that is not known until the shader runs.
// That costs one integer add, and is done only where the result could change. `precise` would also
// forbid fused multiply-adds in all that feeds the value, and only Vulkan has it.
#include <cmath>

#include "shader/passes/passes.h"

namespace tilewright {
namespace {

/// A constant of this size, such as that of a mask, overflows if a driver multiplies a sum out.
constexpr double kHuge = 1e37;

bool is_sum(const Expr& e) { return e.op() == Op::add || e.op() == Op::subtract; }
bool is_product(const Expr& e) { return e.op() == Op::multiply || e.op() == Op::divide; }

bool compares(const Expr& e) {
  return e.op() == Op::equal || e.op() == Op::less || e.op() == Op::less_equal;
}

/// Whether a driver could merge what is behind `fence` with `user`, and get another result.
bool matters(const Expr& fence, const Expr& user) {
  if (user.op() == Op::bitcast || user.op() == Op::word || user.op() == Op::pack_halves)
    return false;
  const Expr& inner = fence.arg(0);
  if (inner.is_constant()) return false;
  if (fence.dtype() == boolean) return user.op() != Op::cast;
  if (inner.op() == Op::cast) return user.op() == Op::cast || is_float(inner.arg(0).dtype());
  if (fence.id() == static_cast<int>(Fence::value)) return true;
  if (is_sum(user)) return inner.op() != Op::multiply;
  // Multiplying a sum out gains a compiler something only if two constants then meet.
  if (is_product(user) && is_sum(inner))
    return inner.arg(0).is_constant() || inner.arg(1).is_constant();
  return true;
}

/// What `e` is a constant multiple of.
Expr base_of(const Expr& e) {
  const bool is_scaled = is_product(e) && e.arg(1).is_constant();
  if (is_scaled || e.op() == Op::negate || e.op() == Op::fence) return base_of(e.arg(0));
  return e.op() == Op::multiply && e.arg(0).is_constant() ? base_of(e.arg(1)) : e;
}

/// `x - x`, `x / x` and `x == x` look constant, and are not if `x` is infinite or NaN.
bool would_cancel(const Expr& e) {
  return (is_sum(e) || compares(e) || e.op() == Op::divide) && is_float(e.arg(0).dtype()) &&
         base_of(e.arg(0)).same(base_of(e.arg(1)));
}

class Hider {
 public:
  explicit Hider(Syntax& kernel) : kernel_(kernel) {}

  void run() {
    rewrite_arguments(kernel_.body, std::bind_front(&Hider::guard, this));
    // What a statement's own fence meets is unknown, as a driver sees through variables.
    for_each_statement(kernel_.body, [&](Statement& statement) {
      for (Expr& arg : statement.args) {
        if (arg.op() == Op::fence) arg = hidden(arg.arg(0));
      }
    });
  }

 private:
  Expr guard(const Expr& e, Exprs args) {
    if (e.is_constant()) return std::fabs(e.number().value_or(0)) < kHuge ? e : hidden(e);
    const bool cancels = would_cancel(e);
    bool changed = cancels;
    for (Expr& arg : args) {
      if (arg.op() == Op::fence) {
        arg = matters(arg, e) ? hidden(arg.arg(0)) : Expr(arg.arg(0));
        changed = true;
      } else if (is_product(e) && is_float(e.dtype()) && arg.is(0)) {
        arg = hidden(arg);
        changed = true;
      }
    }
    // Each side is hidden apart, so that neither fuses with the operation, and they differ.
    if (cancels) args = {hidden(args[0], 2), hidden(args[1], 3)};
    // A driver may take unpacking what was just packed for a plain copy, and skip the rounding.
    if (e.op() == Op::half && args[0].op() == Op::pack_halves) {
      args[0] = hidden(args[0]);
      changed = true;
    }
    return changed ? make(e.op(), e.dtype(), std::move(args), e.id()) : Expr();
  }

  /// Values that are hidden with different `tags` look unrelated.
  Expr hidden(const Expr& x, int tag = 1) {
    const Expr zero = kernel_.use_hidden_zero();
    if (x.dtype() == boolean) return cast(u32, x) != zero;
    if (x.dtype() != f64) return bitcast(x.dtype(), bitcast(u32, x) + zero * tag);
    const auto word = [&](int part) { return make(Op::word, u32, {x}, part); };
    return make(Op::join_words, f64, {word(0), hidden(word(1), tag)});
  }

  Syntax& kernel_;
};

}  // namespace

void defeat_fast_math(Syntax& kernel) { Hider(kernel).run(); }

}  // namespace tilewright

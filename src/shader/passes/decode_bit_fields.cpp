// A field of a word needs no shift and no conversion to become a float. With the other bits
// replaced by an exponent, the word is the float 2^n + field, and subtracting 2^n is exact. That
// takes two instructions in place of four, which decides the speed of a product by 4-bit weights.
#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "shader/passes/passes.h"

namespace tilewright {
namespace {

constexpr int kFractionBits = 23;
constexpr int kExponentBias = 127;
constexpr int kWidestField = 8;

/// The integer in `bits` bits of `word`, from bit `shift` up.
struct Field {
  Expr word;
  int shift = 0;
  int bits = 32;
  bool is_signed = false;

  /// What is left if only its lowest `count` bits are kept, as an integer of that signedness.
  std::optional<Field> lowest(int count, bool as_signed) const {
    if (count <= bits) return Field{word, shift, count, as_signed};
    return is_signed && !as_signed ? std::nullopt : std::optional(*this);
  }
};

/// Any integer is a field: at worst, all of itself.
Field field_of(const Expr& e) {
  const bool is_signed = e.dtype() == i32;
  const Field whole{.word = e, .is_signed = is_signed};
  if (e.args().empty() || (e.arg(0).dtype() != i32 && e.arg(0).dtype() != u32)) return whole;
  if (e.op() == Op::cast || e.op() == Op::bitcast)
    return field_of(e.arg(0)).lowest(32, is_signed).value_or(whole);

  const auto operand = static_cast<std::uint32_t>(e.args().back().integer().value_or(0));
  if (operand == 0) return whole;
  if (e.op() == Op::bit_and && std::has_single_bit(operand + 1))
    return field_of(e.arg(0)).lowest(std::popcount(operand), false).value_or(whole);
  if (e.op() != Op::shift_right) return whole;
  const auto count = static_cast<int>(operand);
  if (e.arg(0).op() == Op::shift_left && e.arg(0).arg(1).is(count))
    return field_of(e.arg(0).arg(0)).lowest(32 - count, is_signed).value_or(whole);
  const Field f = field_of(e.arg(0));
  return count < f.bits ? Field{f.word, f.shift + count, f.bits - count, f.is_signed} : whole;
}

Expr unfenced(const Expr& e) { return e.op() == Op::fence ? unfenced(e.arg(0)) : e; }

bool converts_integer(const Expr& e) {
  return e.op() == Op::cast && (e.arg(0).dtype() == i32 || e.arg(0).dtype() == u32);
}

/// Whether `e` is a whole number of about a byte, which can be added to 2^n exactly.
bool is_zero_point(const Expr& e) {
  if (const auto number = e.number())
    return *number == std::floor(*number) && std::fabs(*number) <= 1 << kWidestField;
  if (e.dtype() != f32) return field_of(e).bits <= kWidestField;
  return converts_integer(e) && is_zero_point(e.arg(0));
}

class Decoder {
 public:
  explicit Decoder(Syntax& kernel) : kernel_(kernel) {}

  /// `factor` in its quicker form, or else itself.
  Expr operator()(const Expr& factor) {
    const Expr e = unfenced(factor);
    // The zero point is subtracted from the integer, or from the float.
    const Expr& difference = converts_integer(e) ? e.arg(0) : e;
    const bool subtracts =
        difference.op() == Op::subtract && is_zero_point(unfenced(difference.arg(1)));
    Expr integer = subtracts ? unfenced(difference.arg(0)) : difference;
    if (integer.dtype() == f32) {
      if (!converts_integer(integer)) return factor;
      integer = Expr(integer.arg(0));
    }
    const Field field = field_of(integer);
    // An unsigned difference would wrap, and hardware converts a plain byte in one instruction.
    const bool suits = subtracts ? difference.dtype() != u32 && field.bits <= kWidestField
                                 : field.bits < kWidestField;
    return suits ? decoded(field, subtracts ? cast(f32, unfenced(difference.arg(1))) : 0.0)
                 : factor;
  }

 private:
  Expr decoded(const Field& field, const Expr& zero_point) {
    // The fields that reach into the exponent share one shift.
    const int dropped = field.shift + field.bits > kFractionBits ? 16 : 0;
    const int shift = field.shift - dropped;
    const int power = kFractionBits - shift;
    const int64_t sign = field.is_signed ? 1 << (field.bits - 1) : 0;
    const Expr bits = (bitcast(u32, field.word) >> dropped) & ((int64_t{1} << field.bits) - 1)
                                                                  << shift;
    // An instruction has room for one constant, so the exponent must wait in a register. NVIDIA's
    // compiler keeps it in one only if it may differ from lane to lane.
    const Expr lane = kernel_.of_items ? kernel_.work_index : kernel_.local_index;
    const Expr exponent =
        integer_constant(u32, int64_t{kExponentBias + power} << kFractionBits | sign << shift);
    const Expr biased =
        bitcast(f32, bits ^ (exponent + (kernel_.use_hidden_zero() & cast(u32, lane))));
    const Expr bias = static_cast<double>((1 << power) + sign);
    return biased -
           (zero_point.is_constant() ? hidden(bias + zero_point) : hidden(bias) + zero_point);
  }

  /// A driver that saw the constant might multiply the difference out, and lose all its digits.
  Expr hidden(const Expr& constant) {
    return bitcast(f32, bitcast(u32, constant) + kernel_.use_hidden_zero());
  }

  Syntax& kernel_;
};

}  // namespace

// A term of a sum is left alone, as a driver may add it before it subtracts the 2^n.
void decode_bit_fields(Syntax& kernel) {
  Decoder decoder(kernel);
  rewrite_arguments(kernel.body, [&](const Expr& e, Exprs args) {
    if (e.op() != Op::multiply || e.dtype() != f32) return Expr();
    std::ranges::transform(args, args.begin(), std::ref(decoder));
    return make(e.op(), e.dtype(), std::move(args));
  });
}

}  // namespace tilewright

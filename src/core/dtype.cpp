#include "core/dtype.h"

#include <array>
#include <bit>
#include <cmath>

namespace tilewright {
namespace {

struct Facts {
  std::string_view name;
  std::size_t bytes;
};

constexpr auto kFacts = std::to_array<Facts>({
    {"bool", 1},
    {"i8", 1},
    {"u8", 1},
    {"i16", 2},
    {"u16", 2},
    {"i32", 4},
    {"u32", 4},
    {"i64", 8},
    {"u64", 8},
    {"f16", 2},
    {"bf16", 2},
    {"f32", 4},
    {"f64", 8},
    {"index", 4},
});

}  // namespace

std::size_t size_of(DType dtype) { return kFacts.at(static_cast<std::size_t>(dtype)).bytes; }
std::string_view to_string(DType dtype) { return kFacts.at(static_cast<std::size_t>(dtype)).name; }

std::uint16_t f16_bits(float value) {
  const unsigned sign = std::signbit(value) ? 0x8000 : 0;
  const float size = std::fabs(value);
  const auto with_sign = [&](unsigned rest) { return static_cast<std::uint16_t>(sign | rest); };
  if (std::isnan(value)) return with_sign(0x7e00);
  if (size >= 65520.0F) return with_sign(0x7c00);
  // The last place of 0.5 is that of a subnormal f16, so the sum does the rounding.
  if (size < 0x1p-14F) return with_sign(std::bit_cast<std::uint32_t>(size + 0.5F) & 0x7ffU);
  const auto bits = std::bit_cast<std::uint32_t>(size * 0x1p-112F);  // With f16's bias.
  return with_sign((bits + 0xfffU + ((bits >> 13U) & 1U)) >> 13U);
}

float f16_value(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float size = std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0) size = std::ldexp(fraction, -24);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -size : size;
}

std::uint16_t bf16_bits(float value) {
  if (std::isnan(value)) return 0x7fc0;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return static_cast<std::uint16_t>((bits + 0x7fffU + ((bits >> 16U) & 1U)) >> 16U);
}

float bf16_value(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

}  // namespace tilewright

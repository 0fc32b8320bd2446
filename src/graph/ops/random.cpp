#include "graph/ops/random.h"

#include <array>
#include <numbers>

#include "core/math.h"
#include "graph/ops.h"
#include "graph/tracer.h"

namespace tilewright {
namespace {

using Words = std::array<Expr, 2>;

/// Threefry-2x32 with 20 rounds (Salmon et al., 2011), which needs no wide multiplication.
Words threefry(const Expr& key, const Expr& counter) {
  constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const Expr low = cast(u32, key);
  const Expr high = cast(u32, key >> 32);
  const Expr schedule[] = {low, high, low ^ high ^ 0x1bd11bda};
  Expr a = counter + low;
  Expr b = high;
  for (int round = 0; round < 20; ++round) {
    const int rotation = kRotations[round % 8];
    a = a + b;
    b = ((b << rotation) | (b >> (32 - rotation))) ^ a;
    if (round % 4 != 3) continue;
    const int injection = round / 4 + 1;
    a = a + schedule[injection % 3];
    b = b + schedule[(injection + 1) % 3] + injection;
  }
  return {a, b};
}

Expr unit_interval(const Expr& word) { return cast(f32, word >> 8) * 0x1p-24; }

Value draw(const Shape& shape, const Value& key, Expr (*distribute)(const Words&)) {
  return generate(shape, [&](Reader& read, const Position& at) {
    return distribute(threefry(read(key, {}), cast(u32, flatten(at, exprs(shape)))));
  });
}

}  // namespace

Value run_seed() { return input(kSeedInput, {u64, {}}); }

Value random_uniform(const Shape& shape, const Value& key) {
  return draw(shape, key, [](const Words& words) { return unit_interval(words[0]); });
}

Value random_normal(const Shape& shape, const Value& key) {
  return draw(shape, key, [](const Words& words) {
    // Box and Muller's transform.
    const Expr radius = sqrt(log1p(-unit_interval(words[0])) * -2.0);
    return radius * cos(unit_interval(words[1]) * (2 * std::numbers::pi));
  });
}

}  // namespace tilewright

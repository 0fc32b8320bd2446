// Structural hashes. They are the same in every process, so generated shaders are too.
#pragma once

#include <cstdint>
#include <string_view>

namespace tilewright {

using Hash = std::uint64_t;

constexpr Hash mix(Hash seed, std::uint64_t value) {
  Hash x = (seed ^ (seed >> 29U)) * 0x9e3779b97f4a7c15U + value + 0x632be59bd9b4e019U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

constexpr Hash mix(Hash seed, std::string_view characters) {
  for (const char c : characters) seed = mix(seed, static_cast<unsigned char>(c));
  return seed;
}

}  // namespace tilewright

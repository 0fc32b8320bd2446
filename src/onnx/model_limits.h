// Limits on what a file may ask for. They lie far above real models.
#pragma once

#include <cstdint>

namespace tilewright::onnx {

inline constexpr int kMaxRank = 32;

/// Subgraphs within subgraphs, and calls within functions.
inline constexpr int kMaxNesting = 64;

/// Counted with every call of a function expanded.
inline constexpr std::int64_t kMaxNodes = 1 << 20;

/// Of a Loop or a Scan.
inline constexpr std::int64_t kMaxTrips = 1 << 20;

/// Of one whose body must be lowered afresh for each.
inline constexpr std::int64_t kMaxSingleTrips = 1 << 13;

/// Of all sparse tensors, which are expanded as they are loaded.
inline constexpr std::int64_t kMaxSparseBytes = 1 << 29;

/// Of a tensor whose elements the host must know, such as a shape.
inline constexpr std::int64_t kMaxKnownElements = 1 << 13;

}  // namespace tilewright::onnx

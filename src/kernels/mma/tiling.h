// How a workgroup multiplies two tiles. Products and attentions both build their schedules on this.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "target/capabilities.h"

namespace tilewright {

/// The element types of a matrix product.
struct ProductTypes {
  DType operands = f32;  ///< The narrowest in which A and B may be multiplied.
  DType accumulator = f32;
  DType result = f32;  ///< As it is stored, after the epilogue.

  /// How many results are best written at once.
  int result_lanes() const { return bytes_of(result) <= 2 ? 8 : 4; }

  /// Whether the device's cooperative matrices are for these types. Those of 32-bit operands have
  /// not been run, and are left unused. A matrix must start on a vector of workgroup memory.
  bool suit_matrices(const Capabilities& caps) const {
    return bytes_of(operands) < 4 && caps.has_matrices(operands, accumulator) &&
           instruction(caps).shape.k * bytes_of(operands) % 16 == 0;
  }

  /// The cooperative-matrix product to use, if they suit.
  MatrixMultiply instruction(const Capabilities& caps) const {
    return {caps.matrix_shape(operands, accumulator), operands, accumulator};
  }

  auto operator<=>(const ProductTypes&) const = default;
};

/// As the key of a problem has them: "f16", or "f16:f16" if the accumulator is not the usual one.
std::string to_string(const ProductTypes& types);

/// What holds the accumulators.
enum class MultiplyUnit : std::uint8_t {
  registers,  ///< Each invocation has a block of them.
  matrices,   ///< Each subgroup has a block, in cooperative matrices.
};

/// A tile of A is `tile_m` × `tile_k`, and one of B is `tile_k` × `tile_n`.
struct Tiling {
  MultiplyUnit unit = MultiplyUnit::registers;
  ProductTypes types = {};
  int tile_m = 1;
  int tile_n = 1;
  int tile_k = 1;
  int work_m = 1;  ///< The sides of the block of one invocation, or of one subgroup.
  int work_n = 1;
  int slices = 1;  ///< Parts of the tiles' k that different invocations multiply, side by side.

  /// An invocation's block is spread across the tile in runs of four, which keeps the reads of
  /// neighbouring invocations in different banks of workgroup memory.
  bool interleaved = true;

  /// For registers: the tiles keep the operands' type, and a word has neighbours along k. Bytes are
  /// then multiplied by packed dot products.
  bool packed = false;

  bool on_matrices() const { return unit == MultiplyUnit::matrices; }

  /// Of the tiles in workgroup memory.
  DType tile_type() const { return on_matrices() || packed ? types.operands : types.accumulator; }

  /// How many multiply-adds are done in the time, and with the bytes, of one of floats.
  int density() const { return tile_type() != i8 ? 1 : on_matrices() ? 2 : 4; }

  int invocations(const Capabilities& caps) const;
};

// These say why the device cannot run a tiling, if it cannot.
std::optional<std::string> why_invalid_sizes(const Tiling& tiling, const Capabilities& caps);
std::optional<std::string> why_invalid_blocks(const Tiling& tiling, const Capabilities& caps);
std::optional<std::string> why_too_large(int shared_vectors, const Capabilities& caps);

/// No setting of a schedule is larger, so products of a few of them cannot overflow.
inline constexpr int kLargestSetting = 1024;

}  // namespace tilewright

// What is legal on a device: its limits, and the features that shaders may use.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/dtype.h"

namespace tilewright {

enum class Language : std::uint8_t { glsl450, wgsl, glsl_es };

/// The sizes of a cooperative-matrix product: A is m×k, B is k×n, and the accumulator is m×n.
struct MatrixShape {
  int m = 0;
  int n = 0;
  int k = 0;
};

/// A cooperative-matrix product that a subgroup can do.
struct MatrixMultiply {
  MatrixShape shape;
  DType operands = f16;  ///< Of A and of B.
  DType accumulator = f32;
};

/// Which elements of a cooperative matrix each lane holds, as row-major offsets.
struct MatrixLayout {
  std::vector<int> elements;   ///< Those of the subgroup's first lane.
  std::vector<int> lane_bits;  ///< What each bit of a lane's number adds to them, lowest first.
};

/// The defaults are what every Vulkan 1.1 device offers.
struct Capabilities {
  Language language = Language::glsl450;

  /// False for fragment shaders, whose invocations each compute a few texels of one result.
  bool workgroups = true;
  int max_invocations = 128;  ///< In one workgroup.
  int max_groups = 65535;     ///< Along each axis of a dispatch.
  int shared_bytes = 16384;   ///< Of workgroup memory, for one workgroup.

  /// The size to which subgroups are pinned; they are full, and have arithmetic and shuffles. Zero
  /// if any of that cannot be had.
  int subgroup_size = 0;

  /// The sizes that the driver chooses among for a shader that pins none. Zero if unknown.
  int min_subgroup_size = 0;
  int max_subgroup_size = 0;

  std::vector<MatrixMultiply> matrices = {};  ///< Largest first. See `matrix_shape`.

  /// Each lane holds an equal share of a cooperative matrix, and the same elements in every shader,
  /// so weights can be packed for it. No specification promises this.
  bool stable_matrix_layout = false;

  /// Of the best f16 by f16 into f32 product, if it is stable and the same for A and accumulators.
  std::optional<MatrixLayout> matrix_layout = {};

  /// The same for the transpose of its B, whose offsets so run along k.
  std::optional<MatrixLayout> b_layout = {};

  bool float16 = false;     ///< Arithmetic in f16. Storing f16 as packed pairs needs no feature.
  bool packed_dot = false;  ///< Dot products of four 8-bit integers packed in a word.
  bool float64 = false;
  bool narrow_f64 = false;  ///< Without `float64`: the user lets f64 be computed in f32.

  /// The built-in that packs two f32 as f16 is known to round to nearest even, and to overflow to
  /// infinity. The specifications also let it truncate, as it does on AMD and under Direct3D.
  bool exact_f16_packing = false;

  /// Shaders ask the driver to keep signed zeros, infinities and NaN in f32 arithmetic (Vulkan's
  /// SignedZeroInfNanPreserve).
  bool float_controls = false;

  /// The compiler spills registers when it unrolls the steps of a product, as it then starts all
  /// their loads at once.
  bool unrolling_spills = false;

  /// The compiler takes seconds over a loop whose counter it can follow, as it runs the loop
  /// symbolically, and over long unrolled code. So loops stay rolled, and start from a hidden zero.
  bool simulates_loops = false;

  /// For tests: shaders imitate a driver that truncates when it packs f16, and that mishandles
  /// infinite literals.
  bool hostile_arithmetic = false;

  /// For tests: if this is not zero, the device plays the subgroups and matrices above in workgroup
  /// memory, and its own subgroups have this size.
  int own_subgroup_size = 0;

  int max_bindings = 4;  ///< Buffers in one dispatch, read and written together.
  int64_t max_binding_bytes = int64_t{1} << 27;
  int64_t max_buffer_bytes = int64_t{1} << 30;

  /// Whether one dispatch may read one part of a buffer and write another. If not, every tensor
  /// starts at offset 0 of a buffer of its own.
  bool shared_buffers = true;
  int offset_alignment = 256;

  /// For fragment shaders, whose buffers are textures: the most texels along a side, a power of 2.
  int max_texture_side = 0;
  int max_render_targets = 0;  ///< The most texels that one fragment may store.

  bool has_matrices(DType operands, DType accumulator) const;

  /// The largest product of these types, which the device must have.
  MatrixShape matrix_shape(DType operands, DType accumulator) const;
};

}  // namespace tilewright

// What a kernel goes through before it is printed, in this order. Afterwards a printer only
// translates syntax.
#pragma once

#include "shader/syntax.h"

namespace tilewright {

/// For tests, on a device that plays another: spells the subgroup operations and cooperative
/// matrices of `caps` with workgroup memory. Returns the capabilities to print the result for.
Capabilities play_subgroups(Syntax& kernel, Capabilities caps);

/// Leaves only the types that every target has: bool, i32 and index, u32, f32, and f64 if the
/// kernel has it. Loads become loads of words. No integer operation is left that some target leaves
/// undefined: what is still divided is unsigned, by a divisor that is not 0.
void lower_types(Syntax& kernel);

/// Computes in f32 what is left in f64. Buffers still hold f64.
void narrow_doubles(Syntax& kernel);

/// Spells out what shading languages do not promise of floats: `maximum` and `minimum` and, unless
/// the target guarantees it, packing f16 by rounding to the nearest.
void spell_out_ieee(Syntax& kernel, const Capabilities& caps);

/// Where a few bits of a word, less a zero point, are a factor of a float product, as quantised
/// weights are: makes the float with one bit operation and one subtraction.
void decode_bit_fields(Syntax& kernel);

/// Hides from the driver what fast maths would get wrong: each `fence` that matters, operands that
/// would cancel, and constants that are huge, infinite or NaN. No `fence` is left.
void defeat_fast_math(Syntax& kernel);

/// For tests: gets wrong, on any device, what the specifications let a driver get wrong.
void play_hostile_driver(Syntax& kernel);

/// Gives each buffer the widest vector that all of its accesses are aligned to, or a whole texel on
/// a fragment target. Loads become `vector_load`s, and the addresses of those and of stores then
/// count vectors.
void widen_accesses(Syntax& kernel, const Capabilities& caps);

/// Puts the terms of each index in an order that does not depend on sizes, as the simplifier's
/// does. Kernels that differ only in sizes are then spelled alike.
void order_terms(Syntax& kernel);

/// Names what is used twice, and each guarded `vector_load`, which is then always the whole of a
/// `let`. Indices that are still divided are not negative. What depends only on symbols becomes a
/// `symbol` whose id is its place among the uniforms; returns how the host computes each.
Exprs name_subexpressions(Syntax& kernel, const Capabilities& caps);

}  // namespace tilewright

// The forms of the inner product, and the loop over tiles that two of them share.
#pragma once

#include "kernels/contraction/hooks.h"

namespace tilewright {

/// An operand's tile in workgroup memory.
struct Tile {
  Shared memory;
  Expr start;
  TileLayout layout;

  /// The index of the vector that holds an element.
  Expr vector_at(const Expr& outer, const Expr& depth) const {
    return start + (layout.along_k ? outer * layout.stride() + depth / layout.lanes
                                   : depth * layout.stride() + outer / layout.lanes);
  }
};

/// Brings each pair of tiles along k into `memory`, and calls `multiply` on them. The workgroup has
/// finished with `memory` when this returns.
void for_each_tile(Hooks& hooks, Shared memory,
                   const std::function<void(const Tile& a, const Tile& b)>& multiply);

void multiply_in_registers(Hooks& hooks);
void multiply_in_matrices(Hooks& hooks);
void multiply_by_vectors(Hooks& hooks);

}  // namespace tilewright

// Tiles of operands in workgroup memory, and how they get there.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/mma/prefetch.h"
#include "kernels/mma/tile_layout.h"
#include "shader/kernel.h"

namespace tilewright {

struct Tile {
  Shared memory;
  Expr start;
  TileLayout layout;

  /// The index of the vector that holds an element.
  Expr vector_at(const Expr& outer, const Expr& depth) const;
};

/// Copies tiles of an operand to workgroup memory, 16 bytes at a time, by way of registers.
class TileLoader {
 public:
  using Read = std::function<Expr(const Expr& outer, const Expr& depth)>;
  using ReadStep = std::function<Expr(const Expr& step, const Expr& outer, const Expr& depth)>;

  /// For one tile.
  TileLoader(Kernel& kernel, const TileLayout& layout, const Read& read);

  /// For a tile in each of `steps`. If it `overlaps`, there is work to do between a fetch and its
  /// commit, so whatever widens, shuffles or decodes the loaded words is left to the commit.
  TileLoader(Kernel& kernel, const TileLayout& layout, const Expr& steps, ReadStep read,
             bool overlaps = true);

  /// Starts the loads. Nothing waits for them until `commit` stores them in a tile.
  void fetch(const Expr& step = 0);
  void commit(const Tile& tile, const Expr& step = 0) const;

 private:
  /// One vector that this invocation moves.
  struct Slice {
    Expr outer;
    Expr depth;
    Expr real;  // False where the tile has fewer vectors than the workgroup has invocations.
    std::vector<Var> words = {};  // Unless they are `encoded_`.
  };

  Exprs elements_of(const Slice& slice, const Expr& step) const;
  bool only_copies(const Expr& steps) const;

  Kernel& k_;
  TileLayout layout_;
  ReadStep read_;
  std::vector<Slice> slices_;
  std::optional<Prefetched> encoded_;
};

}  // namespace tilewright

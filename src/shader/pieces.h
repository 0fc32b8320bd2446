// Kernels over buffers that are larger than one binding.
#pragma once

#include <span>
#include <vector>

#include "shader/kernel.h"

namespace tilewright {

/// Bytes [index * size, (index + 1) * size) of one of a kernel's buffers.
struct Piece {
  int buffer = 0;
  int index = 0;
};

struct PiecedKernel {
  Kernel kernel;
  std::vector<Piece> bindings;
};

/// `kernel` with `counts[i]` bindings of `piece_bytes` in the place of buffer `i`. Each access goes
/// to the piece that has its address. A fragment shader has one target, so it becomes a kernel for
/// each piece of that.
std::vector<PiecedKernel> in_pieces(const Kernel& kernel, std::span<const int> counts,
                                    int64_t piece_bytes);

}  // namespace tilewright

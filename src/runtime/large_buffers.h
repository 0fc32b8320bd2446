// Tensors that are larger than one binding, and lie in several pieces.
#pragma once

#include "core/dim.h"
#include "device/gpu.h"
#include "graph/placement.h"

namespace tilewright {

/// The longest tensor that a kernel can still have an operand for.
inline int64_t most_tensor_bytes(const Capabilities& caps) {
  return piece_bytes(caps) * (caps.max_bindings - 1);
}

/// How many pieces hold `bytes`, which is at most `most_tensor_bytes`, with a guard that it stays
/// so.
int piece_count(const Dim& bytes, const Capabilities& caps);

/// Where a binding must be a buffer of its own, a large one is really several. The Gpu is given
/// those only, by way of the functions below.
std::shared_ptr<Buffer> allocate_pieces(Gpu& gpu, int64_t bytes);

Region piece_of(const Region& whole, int index, const Capabilities& caps);

/// `job`, with a transfer for each piece.
Job in_pieces(Job job, const Capabilities& caps);

}  // namespace tilewright

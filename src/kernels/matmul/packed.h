// Weights that are stored as the invocations of a subgroup hold them in a cooperative matrix.
//
// Workgroup memory, not arithmetic, limits a product whose operands both pass through it. A packed
// B goes straight from its buffer to registers, with one 16-byte load for each matrix.
#pragma once

#include "kernels/operands.h"

namespace tilewright {

/// Whether the main operation's B is plain weights, on a device whose matrices can be taken apart.
bool is_packable(const Task& task);

/// Writes B as [batch, columns of matrices, rows of them, words], once. The driver itself
/// distributes the elements among the invocations.
Pass pack_weights(const Task& task);

/// Whether quantised weights meet so many rows that they are best decoded once for all, and not by
/// each workgroup.
bool is_worth_decoding_first(const Task& task);

/// Writes the same form of those, in every run, so that only one layer's are wide at a time.
Pass decode_and_pack(const Task& task);

}  // namespace tilewright

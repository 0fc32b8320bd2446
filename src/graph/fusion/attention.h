// Recognises softmax(f(Q K)) V, however it was spelled, and makes it one primitive that never holds
// all of its scores at once.
//
// The inputs of an attention are Q [batch..., m, d], K [batch..., d, n], V [batch..., n, e], and
// then whatever f reads. Its window is [n], and its body is f, of `attention_score()`.
#pragma once

#include "graph/fusion/dataflow.h"
#include "target/capabilities.h"

namespace tilewright {

Expr attention_score();

/// So few queries would leave most of a tile empty.
inline constexpr int kFewQueries = 8;

/// Whether it is an attention whose kernel shares out the keys, rather than tiles of the queries.
bool has_few_queries(const Value& value);

/// The tiles of a wider head would not fit workgroup memory.
int widest_tiled_head(const Capabilities& caps);

/// `roots`, with each attention that they depend on fused if the device has a kernel for it.
/// With `half`, the operands of f32 products may be rounded to f16.
Values fuse_attention(const Values& roots, const Carried& carried, const Capabilities& caps,
                      bool half);

}  // namespace tilewright

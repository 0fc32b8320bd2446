// A decoder's sizes grow with every token. A recording holds its uniforms, so it would
// have to be made again each time. Instead, a kernel with such sizes reads them from a buffer
// that each run uploads, and may be given more workgroups than it needs. One recording then serves
// many tokens.
#pragma once

#include <optional>
#include <unordered_set>

#include "compiler/caches.h"
#include "shader/print/print.h"

namespace tilewright {

/// Tells which kernels of a stage have sizes that grow.
class Growth {
 public:
  /// Absent unless the target has workgroups, and each run adds a fixed number of rows to caches.
  static std::optional<Growth> of(const InPlaceCaches& caches, const Capabilities& caps);

  bool affects(const Syntax& kernel) const;

 private:
  /// The symbols that are known not to grow, such as the batch.
  std::unordered_set<Hash> steady_;
};

/// Makes `kernel` read its uniforms from one more buffer, of i32, and returns them. It is left with
/// one uniform, which the caller sets to their place in that buffer. Surplus workgroups do nothing.
Exprs read_uniforms_from_buffer(LoweredKernel& kernel);

}  // namespace tilewright

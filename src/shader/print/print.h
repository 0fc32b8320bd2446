// From a kernel to a shader in the device's language.
#pragma once

#include <string>

#include "shader/kernel.h"
#include "shader/shader.h"

namespace tilewright {

/// A kernel after the passes, which has only what its device's language can say.
struct LoweredKernel {
  Syntax syntax;
  Capabilities caps;
  Exprs uniforms = {};  ///< How the host computes each.
  Expr groups = {};     ///< Workgroups to dispatch; on a fragment target, texels to draw.
};

struct PrintedKernel {
  Shader shader;
  Exprs uniforms;
  Expr groups;
};

/// With `orders_terms`, kernels that differ only in sizes come out alike but for those.
LoweredKernel lower(const Kernel& kernel, bool orders_terms = false);
PrintedKernel print(const LoweredKernel& kernel);
inline PrintedKernel print(const Kernel& kernel) { return print(lower(kernel)); }

/// Whether a dispatch may have too many workgroups for one axis. It is then wrapped onto a second
/// axis, in rows of Capabilities::max_groups.
inline bool may_wrap(const Expr& groups, const Capabilities& caps) {
  return groups.node().range.high > caps.max_groups;
}

/// The printers. `wrapped` is `may_wrap` of the kernel.
std::string print_glsl(const Syntax& kernel, const Capabilities& caps, int uniforms, bool wrapped);
std::string print_wgsl(const Syntax& kernel, const Capabilities& caps, int uniforms, bool wrapped);

}  // namespace tilewright

// Printing many kernels as few shaders. A model's layers repeat, often with other constants, and a
// driver takes far longer to compile a shader than to read a uniform.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "shader/print/print.h"

namespace tilewright {

/// The literals in which kernels may differ and still share a shader, which has uniforms for them.
enum class Varying : bool {
  floats,  ///< Such as the scales of a quantised model. They cost nothing.
  sizes,   ///< Those too. They slow a kernel's addressing.
};

/// The kernels of one device.
class KernelBatch {
 public:
  /// Returns the kernel's place in the result of `print`. Any thread may call this.
  std::size_t add(const Kernel& kernel, Varying varying);

  std::vector<PrintedKernel> print() &&;

 private:
  struct Entry {
    LoweredKernel kernel;
    Varying varying;
    Hash outline = 0;  ///< Of all that would be printed, but for the varying literals.
    std::vector<int32_t> literals = {};  ///< The bits of those, in order.
  };

  static void share_shader(const std::vector<Entry*>& alike);

  std::mutex mutex_;
  std::unordered_map<Hash, std::size_t> places_;
  std::vector<Entry> entries_;
};

}  // namespace tilewright

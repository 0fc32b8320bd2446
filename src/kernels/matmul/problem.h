// What the schedule of a matrix product, or of a convolution, is chosen from.
#pragma once

#include <compare>
#include <string>

#include "kernels/mma/tiling.h"

namespace tilewright {

/// From this on, k may be split deeply. A k that changes between runs is guarded on it.
inline constexpr int64_t kHugeK = 16384;

struct MatmulProblem {
  int64_t batch = 1;
  int64_t m = 1;  ///< A size that changes between runs stands for the range that it is in.
  int64_t n = 1;
  int64_t k = 1;
  ProductTypes types = {};
  bool fixed_rows = true;  ///< `m` is the same in every run.
  bool a_along_k = true;   ///< A is contiguous along k, rather than along m.
  bool b_along_k = false;
  bool gathers = false;   ///< Reading A takes index arithmetic, as the patches of an image do.
  bool packable = false;  ///< B is weights that `direct` schedules can take, once they are packed.

  /// Without cooperative matrices, the operands are best multiplied as they are: as f16 or i8,
  /// packed in words.
  bool narrow_registers = false;

  /// B is quantised weights that run along k, and is decoded as it is read.
  bool decodes = false;

  // These two are for the vector form alone. See Group.
  bool has_sibling = false;
  bool has_prologue = false;

  int products() const { return has_sibling ? 2 : 1; }

  auto operator<=>(const MatmulProblem&) const = default;
};

/// "6304×768×3072 f16 nw>2". Tuning files have this as a key, so it must not change.
std::string to_string(const MatmulProblem& problem);

}  // namespace tilewright

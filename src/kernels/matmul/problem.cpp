#include "kernels/matmul/problem.h"

#include "core/error.h"

namespace tilewright {

std::string to_string(const MatmulProblem& p) {
  const char b_layout = p.b_along_k ? 't' : 'n';
  return text("{}{}{}×{}×{} {} {}{}{}>{}", p.batch > 1 ? text("{}×", p.batch) : "",
              p.fixed_rows ? "" : "~", p.m, p.n, p.k, p.types, p.a_along_k ? 'n' : 't',
              p.packable && !p.decodes ? 'w' : b_layout, p.gathers ? "g" : "",
              bytes_of(p.types.result));
}

}  // namespace tilewright

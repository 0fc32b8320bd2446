// The kernels of a contraction that use workgroups.
#pragma once

#include "kernels/contraction/hooks.h"

namespace tilewright {

void multiply_tiles(Hooks& hooks);
void multiply_by_vectors(Hooks& hooks);

}  // namespace tilewright

// The body of a product's kernel, for each form of schedule.
#pragma once

#include "kernels/matmul/workgroup.h"
#include "kernels/mma/tile.h"

namespace tilewright {

void multiply_tiles(MatmulWorkgroup& workgroup);
void multiply_by_packed(MatmulWorkgroup& workgroup, const Value& packed);
void multiply_by_vectors(MatmulWorkgroup& workgroup);

}  // namespace tilewright

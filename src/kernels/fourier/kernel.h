// Fast Fourier transforms in workgroup memory, by decimation in frequency. A point's place is a
// number with a digit for each radix, and each step transforms one digit in place. The first step
// reads the input and the last writes the result, whose digits are in the reverse order.
#pragma once

#include "kernels/operands.h"

namespace tilewright {

Pass fourier_pass(const Task& task);

}  // namespace tilewright

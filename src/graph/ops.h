// Tensor operations: short compositions of the primitives that check their operands' shapes and
// types, and throw ErrorKind::invalid_input. They know nothing of ONNX.
#pragma once

#include "graph/ops/elementwise.h"  // IWYU pragma: export
#include "graph/ops/linear.h"       // IWYU pragma: export
#include "graph/ops/movement.h"     // IWYU pragma: export
#include "graph/ops/reduction.h"    // IWYU pragma: export
#include "graph/ops/shapes.h"       // IWYU pragma: export
#include "graph/primitives.h"       // IWYU pragma: export

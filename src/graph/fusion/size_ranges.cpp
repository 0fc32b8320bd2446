#include "graph/fusion/size_ranges.h"

#include "graph/fusion/dataflow.h"

namespace tilewright {
namespace {

/// The product of the sizes that are the same in every run.
double fixed_elements(const Value& value) {
  double elements = 1;
  for (const Dim& dim : value.shape()) elements *= dim.is_constant() ? typical(dim) : 1;
  return elements;
}

int64_t middle_of_range(const Dim& rows, bool is_wide) {
  if (rows <= (is_wide ? 256 : 512)) return 128;
  if (is_wide && rows <= 1024) return 512;
  if (rows <= 4096) return 2048;
  return rows <= 32768 ? 16384 : 131072;
}

}  // namespace

int64_t scheduled_rows(const Value& main_op) {
  const Dim& rows = main_op.dim(-2);
  if (rows.is_constant()) return rows.present();
  const Value& b = main_op->inputs[1];
  if (b->is_constant) return middle_of_range(rows, fixed_elements(b) >= kWideLayer * kWideLayer);
  if (main_op->primitive == Primitive::attention && fixed_elements(main_op) >= kWideLayer)
    return middle_of_range(rows, true);
  return static_cast<int64_t>(typical(rows));
}

}  // namespace tilewright

#include "kernels/attention/appending.h"

#include <algorithm>

#include "core/error.h"

namespace tilewright {
namespace {

/// An invocation stores one vector, of which the rows of a cache have a whole number.
int lanes_of(const NewRows& append) { return 16 / bytes_of(append.rows.dtype()); }
Dim vectors_of(const NewRows& append) { return append.rows.size() / lanes_of(append); }

void store_vector(Kernel& k, Operands& operands, const NewRows& append, const Expr& vector) {
  const auto& [storage, rows, axis, start] = append;
  const Order order = row_major(rows.rank());
  const Expr first = vector * lanes_of(append);
  Exprs elements;
  for (int lane = 0; lane < lanes_of(append); ++lane)
    elements.push_back(operands.element(rows, position_at(first + lane, rows.shape(), order)));
  Position place = position_at(first, rows.shape(), order);
  place[axis] = place[axis] + start.expr();

  const std::vector<Stored>& buffers = operands.buffers();
  const auto buffer = std::ranges::find(buffers, storage.hash(),
                                        [](const Stored& stored) { return stored.value.hash(); });
  ensure(buffer != buffers.end(), "the kernel has read the cache");
  k.store(static_cast<int>(buffer - buffers.begin()), address_of(place, storage.shape(), order),
          elements);
}

}  // namespace

Dim appending_groups(const std::vector<NewRows>& appends, int invocations) {
  Dim groups = 0;
  for (const NewRows& append : appends) groups = groups + ceil_div(vectors_of(append), invocations);
  return groups;
}

void append_rows(Kernel& k, Operands& operands, const std::vector<NewRows>& appends, Expr group) {
  for (const NewRows& append : appends) {
    const Expr vectors = vectors_of(append).expr();
    const Expr number = group * k.invocations() + k.local_id();
    k.when(in_range(number, vectors),
           [&] { store_vector(k, operands, append, k.let("vector", number, vectors)); });
    group = group - ceil_div(vectors, k.invocations());
  }
}

}  // namespace tilewright

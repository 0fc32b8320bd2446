
#include "kernels/elementwise/transpose.h"

#include "core/error.h"

namespace tilewright {
namespace {

/// Along a shorter axis most of a tile would be idle, and the cache gathers the reads well enough.
constexpr double kLeastExtent = 12;

}  // namespace

Pass transpose_tiles(const Task& task, const Transposition& axes, int size) {
  const Value& root = task.group.root;
  const int read_axis = axes.read_axis;
  const int write_axis = axes.write_axis;
  const int stride = transposing_stride(size);
  Shape tiles = root.shape();
  for (const int axis : {read_axis, write_axis}) tiles[axis] = ceil_div(tiles[axis], size);
  Kernel k =
      Kernel::of_groups("transpose", task.caps, product(tiles), transposing_invocations(size));
  Operands operands(k, task);
  const Shared tile = k.shared("tile", size * stride, 1);
  Position corner = position_at(k.group_id(), tiles, task.storage().order);
  for (int axis = 0; axis < root.rank(); ++axis)
    corner[axis] = k.let("tile", corner[axis], tiles[axis].expr());

  // Visits the tile in runs along `axis`. `line` is the place along the other one. A run that is
  // not `inside` the tensor repeats its last, so that no load waits for a branch.
  using Visit = std::function<void(Position at, const Expr& line, const Expr& first, int lanes,
                                   const Expr& inside)>;
  const auto for_each_run = [&](int axis, int other, const Visit& visit) {
    const int lanes = alignment(root.dim(axis), 4);
    const Expr runs = (root.dim(axis) / lanes).expr();
    const Expr lines = root.dim(other).expr();
    const auto visit_run = [&](const Expr& trip) {
      const Expr number = trip * k.invocations() + k.local_id();
      const Expr line = number / (size / lanes);
      const Expr first = number % (size / lanes) * lanes;
      const Expr run = (corner[axis] * size + first) / lanes;
      const Expr across = corner[other] * size + line;
      Position at = corner;
      at[axis] = min(run, runs - 1) * lanes;
      at[other] = min(across, lines - 1);
      visit(at, line, first, lanes, (run < runs) & (across < lines));
    };
    k.loop("trip", size * size / lanes / k.invocations(), visit_run, Unroll::yes);
  };

  for_each_run(read_axis, write_axis,
               [&](Position at, const Expr& line, const Expr& first, int lanes, const Expr&) {
                 for (int lane = 0; lane < lanes; ++lane, at[read_axis] = at[read_axis] + 1) {
                   k.store(tile, line * stride + first + lane,
                           {to_word(operands.element(root, at))});
                 }
               });
  k.barrier();
  for_each_run(
      write_axis, read_axis,
      [&](const Position& at, const Expr& line, const Expr& first, int lanes, const Expr& inside) {
        Exprs elements;
        for (int lane = 0; lane < lanes; ++lane) {
          elements.push_back(
              from_word(root.dtype(), k.load(tile, (first + lane) * stride + line).front()));
        }
        k.when(inside, [&] {
          operands.store(address_of(at, root.shape(), task.storage().order), elements);
        });
      });
  return operands.finish(text("transpose {}: tile={}x{}", root.type(), size, size));
}

std::optional<Transposition> find_transposition(const Task& task) {
  const Value& root = task.group.root;
  const int write_axis = innermost_axis(root.shape(), task.storage().order);
  if (!task.caps.workgroups || write_axis < 0 || bytes_of(root.dtype()) > 4 ||
      typical(root.dim(write_axis)) < kLeastExtent ||
      !divides(elements_per_word(task.storage().dtype), root.dim(write_axis)) ||
      is_contiguous_along(task, root, write_axis)) {
    return std::nullopt;
  }
  for (int axis = 0; axis < root.rank(); ++axis) {
    if (typical(root.dim(axis)) >= kLeastExtent && is_contiguous_along(task, root, axis))
      return Transposition{axis, write_axis, typical(root.dim(axis)),
                           typical(root.dim(write_axis))};
  }
  return std::nullopt;
}

}  // namespace tilewright

// The one loop of every tiled contraction.
#include "kernels/contraction/forms.h"
#include "kernels/contraction/product.h"

namespace tilewright {

void multiply_tiles(Hooks& hooks) {
  Kernel& k = hooks.kernel();
  const Schedule& schedule = hooks.schedule();
  const Problem& problem = hooks.problem();
  const TileLayout a = layout_of_a(schedule, problem);
  const TileLayout b = layout_of_b(schedule, problem);
  const int stages = schedule.stages;
  const int vectors = shared_vectors(schedule, problem, k.caps());
  const Shared memory = k.shared("tiles", vectors, 4);
  const Loader load_a(k, a, problem.sum);
  const Loader load_b(k, b, problem.sum);
  const std::unique_ptr<Product> product = make_product(k, schedule, problem.sum);

  const auto start = [&](const Expr& step) {
    return stages == 2 ? step % 2 * (a.vectors() + b.vectors()) : 0;
  };
  const auto tile_a = [&](const Expr& step) { return Tile{memory, start(step), a}; };
  const auto tile_b = [&](const Expr& step) { return Tile{memory, start(step) + a.vectors(), b}; };
  const auto fetch = [&](const Expr& step) {
    load_a.fetch([&](const Expr& row, const Expr& depth) { return hooks.a(step, row, depth); });
    load_b.fetch(
        [&](const Expr& column, const Expr& depth) { return hooks.b(step, column, depth); });
  };
  const auto deliver = [&](const Expr& step) {
    load_a.deliver(tile_a(step));
    load_b.deliver(tile_b(step));
  };

  if (stages > 0) fetch(0);
  if (stages == 2) {
    deliver(0);
    k.barrier();
  }
  k.loop("step", hooks.steps(), [&](const Expr& step) {
    const Expr more = step + 1 < hooks.steps();
    if (stages == 0) fetch(step);
    if (stages < 2) {
      deliver(step);
      k.barrier();
    }
    if (stages > 0) k.when(more, [&] { fetch(k.let("next", step + 1, hooks.steps())); });
    product->add(tile_a(step), tile_b(step));
    if (stages == 2) k.when(more, [&] { deliver(step + 1); });
    k.barrier();
  });
  product->drain(memory, vectors, problem.result_bytes == 2 ? 8 : 4,
                 std::bind_front(&Hooks::write, &hooks));
}

}  // namespace tilewright

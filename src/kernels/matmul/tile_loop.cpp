// The main loop over tiles along k, which every tiled product shares.
#include "kernels/matmul/forms.h"
#include "kernels/mma/matrices.h"
#include "kernels/mma/product.h"

namespace tilewright {
namespace {

constexpr int64_t kFewSteps = 4;
constexpr int kLargeStep = 128 * 128 * 32;

bool has_large_steps(const Tiling& t) {
  return !t.on_matrices() && t.tile_m * t.tile_n * t.tile_k / t.density() >= kLargeStep;
}

/// Whether to skip the prefetch in the last step, or to load the last tile again. Loading it
/// measures faster than the branch in long loops that have packed weights, or large steps in
/// registers.
bool is_better_branching(const MatmulWorkgroup& workgroup) {
  return !(workgroup.schedule().direct || has_large_steps(workgroup.tiling())) ||
         workgroup.steps().integer().value_or(INT32_MAX) <= kFewSteps;
}

/// Runs `fetch` for the step after the present one, as far as there is one.
using Ahead = std::function<void(const std::function<void(const Expr& step)>& fetch)>;

/// Brings each pair of tiles along k into `memory`, and calls `multiply` on them; a `direct`
/// schedule has no tile of B. The workgroup has finished with `memory` when this returns.
void for_each_tile(MatmulWorkgroup& workgroup, Shared memory,
                   const std::function<void(const Tile&, const Tile&, const Ahead&)>& multiply) {
  Kernel& k = workgroup.kernel();
  const MatmulSchedule& schedule = workgroup.schedule();
  const TileLayout a = layout_of_a(schedule, workgroup.problem());
  const TileLayout b = layout_of_b(schedule, workgroup.problem());
  const int stages = schedule.stages;
  const Expr& steps = workgroup.steps();
  const bool overlaps = stages > 0;
  TileLoader load_a(k, a, steps, std::bind_front(&MatmulWorkgroup::a, &workgroup), overlaps);
  const auto read_b = [&](const Expr& step, const Expr& column, const Expr& depth) {
    return workgroup.b(step, column, depth);
  };
  TileLoader load_b(k, b, steps, read_b, overlaps);

  const auto start = [&](const Expr& step) {
    return stages == 2 ? step % 2 * (a.vectors() + b.vectors()) : 0;
  };
  const auto tile_a = [&](const Expr& step) { return Tile{memory, start(step), a}; };
  const auto tile_b = [&](const Expr& step) { return Tile{memory, start(step) + a.vectors(), b}; };
  const auto fetch = [&](const Expr& step) {
    load_a.fetch(step);
    load_b.fetch(step);
  };
  // The last step's second stage may be filled with that step's tiles again.
  const auto commit = [&](const Expr& step, const Expr& fetched) {
    load_a.commit(tile_a(step), fetched);
    load_b.commit(tile_b(step), fetched);
  };

  if (stages > 0) fetch(0);
  if (stages == 2) {
    commit(0, 0);
    k.barrier();
  }
  const bool branches = is_better_branching(workgroup);
  const auto take_step = [&](const Expr& step) {
    const Expr more = branches ? step + 1 < steps : true;
    const Expr next =
        (step + 1 < steps).is(1) ? step + 1 : k.let("next", min(step + 1, steps - 1), steps);
    const Ahead ahead = [&](const auto& load) { k.when(more, [&] { load(next); }); };
    if (stages == 0) fetch(step);
    if (stages < 2) {
      commit(step, step);
      k.barrier();
    }
    if (stages > 0) ahead(fetch);
    multiply(tile_a(step), tile_b(step), ahead);
    if (stages == 2) k.when(more, [&] { commit(step + 1, next); });
    k.barrier();
  };
  const int at_once = schedule.steps_at_once();
  const auto take_steps = [&](const Expr& round) {
    for (int i = 0; i < at_once; ++i) take_step(round * at_once + i);
  };
  const bool stays_rolled =
      at_once > 1 || has_large_steps(workgroup.tiling()) || k.caps().unrolling_spills;
  k.loop("step", steps / at_once, take_steps, stays_rolled ? Unroll::never : Unroll::driver);
}

}  // namespace

void multiply_tiles(MatmulWorkgroup& workgroup) {
  const Shared memory = workgroup.kernel().shared("tiles", workgroup.shared_vectors(), 4);
  const std::unique_ptr<TileProduct> product = make_product(workgroup.kernel(), workgroup.tiling());
  for_each_tile(workgroup, memory,
                [&](const Tile& a, const Tile& b, const Ahead&) { product->add(a, b); });
  workgroup.write(*product, memory);
}

// Each matrix of B is replaced by the next step's as soon as it has been used.
void multiply_by_packed(MatmulWorkgroup& workgroup, const Value& packed) {
  Kernel& k = workgroup.kernel();
  const Shared memory = k.shared("tiles", workgroup.shared_vectors(), 4);
  MatrixProduct product(k, workgroup.tiling(),
                        gathered_matrices(workgroup.problem().types, k.caps()));
  const int columns = product.columns();
  const auto load = [&](const Expr& step, int matrix) {
    return workgroup.packed_b(packed, step, product.column(matrix % columns),
                              product.depth(matrix / columns));
  };
  std::vector<std::vector<Var>> held(product.depths() * columns);
  for (int matrix = 0; matrix < std::ssize(held); ++matrix) {
    for (const Expr& word : load(0, matrix)) held[matrix].push_back(k.var("held", word));
  }

  for_each_tile(workgroup, memory, [&](const Tile& tile_a, const Tile&, const Ahead& ahead) {
    for (int index = 0; index < product.depths(); ++index) {
      const auto take_b = [&](int j) {
        const std::vector<Var>& words = held[index * columns + j];
        return k.matrix_of("b", MatrixUse::b, product.instruction(), {words.begin(), words.end()});
      };
      const auto replace_b = [&](int j) {
        ahead([&](const Expr& step) {
          const int matrix = index * columns + j;
          for (int i = 0; const Expr& word : load(step, matrix)) held[matrix][i++].set(word);
        });
      };
      product.multiply(product.from(tile_a, MatrixUse::a, index), take_b, replace_b);
    }
  });
  workgroup.write(product, memory);
}

}  // namespace tilewright

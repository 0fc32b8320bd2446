#include "kernels/contraction/forms.h"

namespace tilewright {
namespace {

/// Moves one operand's tiles from its reader to workgroup memory, 16 bytes at a time.
class Loader {
 public:
  using Read = Expr (Hooks::*)(const Expr& step, const Expr& outer, const Expr& depth);

  Loader(Hooks& hooks, Read read, const TileLayout& layout)
      : hooks_(hooks), read_(read), layout_(layout) {
    Kernel& k = hooks.kernel();
    for (int first = 0; first < layout.rows() * layout.row_vectors(); first += k.invocations()) {
      const Expr number = k.local_id() + first;
      const Expr row = number / layout.row_vectors();
      const Expr along = number % layout.row_vectors() * layout.lanes;
      Share& share = shares_.emplace_back(
          Share{layout.along_k ? row : along, layout.along_k ? along : row, row < layout.rows()});
      for (int word = 0; word < 4; ++word)
        share.words.push_back(k.var("fetched", integer_constant(u32, 0)));
    }
  }

  /// Starts the loads of tile `step` into registers.
  void fetch(const Expr& step) const {
    for (const Share& share : shares_) {
      Exprs elements;
      for (int lane = 0; lane < layout_.lanes; ++lane) {
        const Expr element = layout_.along_k
                                 ? (hooks_.*read_)(step, share.outer, share.depth + lane)
                                 : (hooks_.*read_)(step, share.outer + lane, share.depth);
        elements.push_back(layout_.lanes == 8 ? saturate_to_f16(element)
                                              : cast(hooks_.problem().sum, element));
      }
      const Exprs words = pack_words(elements);
      hooks_.kernel().when(share.real, [&] {
        for (int word = 0; word < 4; ++word) share.words[word].set(words[word]);
      });
    }
  }

  void deliver(const Tile& tile) const {
    Kernel& k = hooks_.kernel();
    for (const Share& share : shares_) {
      k.when(share.real, [&] {
        k.store(tile.memory, tile.vector_at(share.outer, share.depth),
                {share.words.begin(), share.words.end()});
      });
    }
  }

 private:
  /// One vector that this invocation moves.
  struct Share {
    Expr outer;
    Expr depth;
    Expr real;  // False where the tile has fewer vectors than the workgroup has invocations.
    std::vector<Var> words = {};
  };

  Hooks& hooks_;
  Read read_;
  TileLayout layout_;
  std::vector<Share> shares_;
};

}  // namespace

void for_each_tile(Hooks& hooks, Shared memory,
                   const std::function<void(const Tile&, const Tile&)>& multiply) {
  Kernel& k = hooks.kernel();
  const TileLayout a = layout_of_a(hooks.schedule(), hooks.problem());
  const TileLayout b = layout_of_b(hooks.schedule(), hooks.problem());
  const int stages = hooks.schedule().stages;
  const Loader load_a(hooks, &Hooks::a, a);
  const Loader load_b(hooks, &Hooks::b, b);

  const auto start = [&](const Expr& step) {
    return stages == 2 ? step % 2 * (a.vectors() + b.vectors()) : 0;
  };
  const auto tile_a = [&](const Expr& step) { return Tile{memory, start(step), a}; };
  const auto tile_b = [&](const Expr& step) { return Tile{memory, start(step) + a.vectors(), b}; };
  const auto fetch = [&](const Expr& step) {
    load_a.fetch(step);
    load_b.fetch(step);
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
    multiply(tile_a(step), tile_b(step));
    if (stages == 2) k.when(more, [&] { deliver(step + 1); });
    k.barrier();
  });
}

}  // namespace tilewright


#include "kernels/mma/tile.h"

#include <algorithm>
#include <utility>

#include "graph/ops/shapes.h"
#include "graph/primitives.h"
#include "kernels/operands.h"

namespace tilewright {
namespace {

constexpr int kWords = 4;  // In a vector.

}  // namespace

Expr Tile::vector_at(const Expr& outer, const Expr& depth) const {
  const Expr& row = layout.along_k ? outer : depth;
  return start + row * layout.stride + row / 4 * layout.gap +
         (layout.along_k ? depth : outer) / layout.lanes();
}

TileLoader::TileLoader(Kernel& kernel, const TileLayout& layout, const Read& read)
    : TileLoader(
          kernel, layout, 1,
          [read](const Expr&, const Expr& outer, const Expr& depth) { return read(outer, depth); },
          false) {}

TileLoader::TileLoader(Kernel& kernel, const TileLayout& layout, const Expr& steps, ReadStep read,
                       bool overlaps)
    : k_(kernel), layout_(layout), read_(std::move(read)) {
  const int across = layout.row_vectors();
  for (int first = 0; first < layout.rows() * across; first += k_.invocations()) {
    const Expr number = k_.local_id() + first;
    Expr row = number / across;
    Expr vector = number % across;
    if (layout.transposed) {
      // Four vectors in turn make a square, and neighbouring invocations' squares lie along k.
      const int turn = first / k_.invocations();
      const Expr block = k_.local_id() + turn / 4 * k_.invocations();
      row = block % (layout.depth / 4) * 4 + turn % 4;
      vector = block / (layout.depth / 4);
    }
    const Expr along = vector * layout.lanes();
    slices_.push_back(
        {layout.along_k ? row : along, layout.along_k ? along : row, row < layout.rows()});
  }
  if (overlaps && !steps.is(1) && !slices_.empty() && !only_copies(steps)) {
    const Prefetched& encoded = encoded_.emplace(k_, steps, [&](const Expr& step) {
      Exprs all;
      for (const Slice& slice : slices_) all = joined(std::move(all), elements_of(slice, step));
      return all;
    });
    // Words that are only partly used may take more registers than the tile's own would.
    if (encoded.is_whole() && encoded.words() <= kWords * std::ssize(slices_)) return;
    encoded_.reset();
  }
  for (Slice& slice : slices_) {
    for (int word = 0; word < kWords; ++word)
      slice.words.push_back(k_.var("fetched", integer_constant(u32, 0)));
  }
}

Exprs TileLoader::elements_of(const Slice& slice, const Expr& step) const {
  const int per_word = layout_.per_word;
  const Expr depth = slice.depth * per_word;
  Exprs elements;
  for (int i = 0; i < layout_.lanes() * per_word; ++i) {
    const Expr element = layout_.along_k
                             ? read_(step, slice.outer, depth + i)
                             : read_(step, slice.outer + i / per_word, depth + i % per_word);
    elements.push_back(layout_.dtype == f16 ? saturate_to_f16(element)
                                            : cast(layout_.dtype, element));
  }
  return elements;
}

/// Whether the words of a tile are those of the operand's buffer.
bool TileLoader::only_copies(const Expr& steps) const {
  const bool interleaves = layout_.per_word > 1 && !layout_.along_k;
  const Exprs elements = elements_of(slices_.front(), axes_of({Dim(steps)}).front());
  return !interleaves &&
         std::ranges::all_of(elements, [](const Expr& e) { return e.op() == Op::load; });
}

void TileLoader::fetch(const Expr& step) {
  if (encoded_) return encoded_->fetch(step);
  for (const Slice& slice : slices_) {
    const Exprs words = pack_words(elements_of(slice, step));
    k_.when(slice.real, [&] {
      for (int word = 0; word < kWords; ++word) slice.words[word].set(words[word]);
    });
  }
}

void TileLoader::commit(const Tile& tile, const Expr& step) const {
  const Exprs decoded = encoded_ ? pack_words(encoded_->decode(step)) : Exprs();
  for (int first = 0; const Slice& slice : slices_) {
    const Exprs words = encoded_ ? part(decoded, first, first + kWords)
                                 : Exprs(slice.words.begin(), slice.words.end());
    k_.when(slice.real,
            [&] { k_.store(tile.memory, tile.vector_at(slice.outer, slice.depth), words); });
    first += kWords;
  }
}

}  // namespace tilewright

// GPUs shade fragments in quads of 2×2. One fetch of a quad takes one cycle if its texels lie in a
// 2×2 square of the texture, and up to four if they do not. Textures have rows of 32 texels.
#pragma once

#include "core/dim.h"

namespace tilewright {

inline constexpr int kTexelBytes = 16;

/// The items of two rows of a texture.
inline constexpr int kWidestStrip = 64;

/// Lays out lines of `width` items, fragments or texels, so that the items of each quad are from
/// one line: the second half of a line lies under its first. `width` is a power of 2 from 2 up.
class FoldedLines {
 public:
  explicit FoldedLines(int width) : half_(width / 2), abreast_(kWidestStrip / width) {}

  int width() const { return 2 * half_; }

  /// The items that this many lines take up.
  Dim size(const Dim& lines) const { return ceil_div(lines, abreast_) * kWidestStrip; }

  Expr index(const Expr& line, const Expr& item) const {
    return ((line / abreast_ * 2 + item / half_) * abreast_ + line % abreast_) * half_ +
           item % half_;
  }

  Expr line_of(const Expr& index) const {
    return index / kWidestStrip * abreast_ + index / half_ % abreast_;
  }

  Expr item_of(const Expr& index) const {
    return index / (kWidestStrip / 2) % 2 * half_ + index % half_;
  }

 private:
  int half_;
  int abreast_;  // The lines that share two rows of the texture.
};

}  // namespace tilewright

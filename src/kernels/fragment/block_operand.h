// An operand of a product, as fragments that each sum a block of results fetch it.
#pragma once

#include <optional>

#include "kernels/fragment/quads.h"
#include "kernels/operands.h"

namespace tilewright {

/// A *line* is a row of A or a column of B. A fragment reads one block of lines, a step of k at a
/// time: either from where the operand lies, or from a copy in *panels*. There a texel has one step
/// of one line, and the texels that neighbouring fragments fetch together are neighbours.
class BlockOperand {
 public:
  /// `input` is 0 for A and 1 for B. A block has `block_lines` lines. That is a power of 2, or else
  /// divides their number.
  BlockOperand(const Task& task, int input, int block_lines);

  /// The length of a step: as many of the elements that are multiplied as fill a texel.
  int depth() const { return depth_; }
  const Dim& steps() const { return steps_; }
  const Dim& blocks() const { return blocks_; }

  /// Whether each fetch from where it lies brings several of the elements that a step needs.
  bool lies_in_texels() const;

  /// How many different lines of elements one block has in the steps at `offsets` from `step`.
  /// The patches of neighbouring pixels overlap, and so a convolution's A may have few.
  int count_lines(const Expr& step, const std::vector<int64_t>& offsets) const;

  /// Whether its panels can be made once, in place of weights that nothing else will need.
  bool has_constant_panels() const;

  /// Has it read from panels of `panel_blocks` blocks, which is 1 or the width of a strip of
  /// fragments. Returns the pass that fills them, or nothing if they would be too large.
  std::optional<Pass> copy_to_panels(int panel_blocks);

  /// The elements of a step, line after line. The last line stands in for any that are past it, and
  /// past the end of k there are zeros.
  Exprs read(Operands& operands, const Expr& batch, const Expr& block, const Expr& step) const;

 private:
  Shape lines_of_panels(int panel_blocks) const;
  Position position(const Expr& batch, const Expr& block, const Expr& line, const Expr& k) const;

  const Task& task_;
  const Value& value_;
  bool is_a_;
  int block_lines_;
  DType dtype_;
  int depth_;
  Shape batch_;
  Dim lines_;
  Dim k_;
  Dim blocks_;
  Dim steps_;

  // Texels, by batch, panel, step, line of a block, and block of the panel.
  Value panels_;
  int panel_blocks_ = 1;
};

}  // namespace tilewright

#include "kernels/fragment/block_operand.h"

#include <algorithm>
#include <unordered_set>

#include "core/error.h"
#include "kernels/mma/operand_facts.h"

namespace tilewright {
namespace {

/// Of a copy that each run makes. Weights may take a whole binding.
constexpr int64_t kMostPanelBytes = 64 << 20;

DType multiplied_type(const Group& group) {
  const DType dtype = group.half_operands ? f16 : group.main_op.dtype();
  return bytes_of(dtype) == 1 ? accumulator_type(dtype) : dtype;
}

/// How many different texels the loads in `elements` come from.
int64_t count_fetches(const Exprs& elements) {
  std::unordered_set<Hash> texels;
  for_each_node(elements, [&](const Expr& e) {
    if (e.op() != Op::load) return;
    const Expr texel = e.arg(1) / (kTexelBytes / bytes_of(e.dtype()));
    texels.insert(mix(mix(texel.hash(), e.arg(0).hash()), e.id()));
  });
  return std::ssize(texels);
}

}  // namespace

BlockOperand::BlockOperand(const Task& task, int input, int block_lines)
    : task_(task),
      value_(task.group.main_op->inputs[input]),
      is_a_(input == 0),
      block_lines_(block_lines),
      dtype_(multiplied_type(task.group)),
      depth_(kTexelBytes / bytes_of(dtype_)),
      batch_(task.group.main_op.shape().begin(), task.group.main_op.shape().end() - 2),
      lines_(task.group.main_op.dim(is_a_ ? -2 : -1)),
      k_(Extents(task.group.main_op).k),
      blocks_(ceil_div(lines_, block_lines)),
      steps_(ceil_div(k_, depth_)) {}

bool BlockOperand::lies_in_texels() const {
  Kernel k = Kernel::of_items("probe", task_.caps, 1);
  Operands operands(k, task_);
  const Position at = axes_of({product(batch_), blocks_, steps_});
  const Exprs elements = read(operands, at[0], at[1], at[2]);
  return 2 * count_fetches(elements) <= std::ssize(elements);
}

int BlockOperand::count_lines(const Expr& step, const std::vector<int64_t>& offsets) const {
  Kernel k = Kernel::of_items("probe", task_.caps, 1);
  Operands operands(k, task_);
  const Position at = axes_of({product(batch_), blocks_});
  std::unordered_set<Hash> firsts;
  for (int line = 0; line < block_lines_; ++line) {
    for (const int64_t offset : offsets) {
      const Position first = position(at[0], at[1], line, (step + offset) * depth_);
      firsts.insert(operands.element(value_, first).hash());
    }
  }
  return static_cast<int>(firsts.size());
}

// Where the other operand's size changes between runs, another plan may read the weights in place.
// Panels would also widen quantised weights, and repeat broadcast ones.
bool BlockOperand::has_constant_panels() const {
  const Value source = behind_views(task_, value_);
  return value_->is_constant && task_.group.main_op.size().is_constant() &&
         task_.stored.contains(source.hash()) && source.dtype() == value_.dtype() &&
         source.size() >= value_.size();
}

Shape BlockOperand::lines_of_panels(int panel_blocks) const {
  return {product(batch_), ceil_div(blocks_, panel_blocks), steps_, block_lines_};
}

std::optional<Pass> BlockOperand::copy_to_panels(int panel_blocks) {
  const FoldedLines folded(std::max(panel_blocks, 2));
  const Shape lines = lines_of_panels(panel_blocks);
  const Dim texels = panel_blocks == 1 ? product(lines) : folded.size(product(lines));
  const TensorType type{dtype_, {texels, depth_}};
  const bool is_constant = has_constant_panels();
  const int64_t most = task_.caps.max_binding_bytes;
  if (texels * kTexelBytes > (is_constant ? most : std::min(most, kMostPanelBytes)))
    return std::nullopt;
  const Hash layout = mix(mix(mix(0, is_a_ ? "rows" : "columns"), block_lines_), panel_blocks);
  const Value panels = is_constant
                           ? Value({.type = type, .inputs = Values{value_}, .identity = layout})
                           : task_.scratch(is_a_ ? "panels of A" : "panels of B", type);

  // If it is only a contiguous copy of stored weights, they are read instead, and it is never made.
  const bool only_copies = is_constant && is_view(value_) &&
                           task_.stored.contains(behind_views(task_, value_->inputs[0]).hash());
  Kernel k = Kernel::of_items("panels", task_.caps, texels);
  Operands operands(k, task_, panels);
  const Expr line = panel_blocks == 1 ? k.item() : folded.line_of(k.item());
  const Exprs at = unflatten(min(line, product(lines).expr() - 1), exprs(lines));
  const Expr in_panel = panel_blocks == 1 ? 0 : folded.item_of(k.item());
  const Expr block = min(at[1] * panel_blocks + in_panel, blocks_.expr() - 1);
  Exprs elements;
  for (int i = 0; i < depth_; ++i) {
    const Expr depth = at[2] * depth_ + i;
    const Position source = position(at[0], block, at[3], depth);
    const Expr inside = depth < k_.expr();
    const Expr element = only_copies ? operands.body(value_, source, {}, inside)
                                     : operands.element(value_, source, inside);
    elements.push_back(dtype_ == f16 ? saturate_to_f16(element) : element);
  }
  operands.store(k.item() * depth_, elements);
  panels_ = panels;
  panel_blocks_ = panel_blocks;
  return operands.finish(text("panels {}", value_.type()));
}

Exprs BlockOperand::read(Operands& operands, const Expr& batch, const Expr& block,
                         const Expr& step) const {
  const auto element = [&](int line, int i) {
    if (panels_) {
      const Shape lines = lines_of_panels(panel_blocks_);
      Expr texel = flatten(Exprs{batch, block / panel_blocks_, step, line}, exprs(lines));
      if (panel_blocks_ > 1) texel = FoldedLines(panel_blocks_).index(texel, block % panel_blocks_);
      return operands.load_scratch(panels_, texel * depth_ + i);
    }
    const Expr depth = step * depth_ + i;
    return operands.element(value_, position(batch, block, line, depth), depth < k_.expr());
  };
  Exprs elements;
  for (int line = 0; line < block_lines_; ++line) {
    for (int i = 0; i < depth_; ++i)
      elements.push_back(cast(accumulator_type(task_.group.main_op.dtype()), element(line, i)));
  }
  return elements;
}

Position BlockOperand::position(const Expr& batch, const Expr& block, const Expr& line,
                                const Expr& k) const {
  // Lines are clamped in runs, so that those which share a texel still do.
  const int run = divides(block_lines_, lines_) ? block_lines_ : alignment(lines_, block_lines_);
  const Expr number = block * (block_lines_ / run) + line / run;
  const Expr runs = (lines_ / run).expr();
  const Expr inside = run == block_lines_ ? assume_below(number, runs) : min(number, runs - 1);
  Position at = unflatten(batch, exprs(batch_));
  at.push_back(inside * run + line % run);
  at.insert(is_a_ ? at.end() : at.end() - 1, k);
  return at;
}

}  // namespace tilewright

// The loop of a recurrent layer, whose rows do not affect one another. One workgroup can take a row
// through many steps with no barrier between dispatches, if the layer's weights are small.
//
// The `loop` of a recurrence is its body. That loop's state is the parts of the layer's, each of
// [rows..., width], and then the number of the step. The inputs of a recurrence are the first
// values of those, and then the body's `invariants`. Its window is [steps]. Along its first axis,
// its result has the first part of the state after each step, if that is wanted, and then the final
// parts.
//
// With larger weights it becomes a loop of `recurrence_step`s, each one dispatch. That loop's whole
// state is one tensor: the recurrence's result so far and then, at the start of one more place
// along the first axis, the number of the step. The inputs of a step are that tensor and the
// invariants. It does not copy what earlier steps emitted. Its buffer is the one that the last but
// one wrote (see graph/loop.h), so it adds only what the last emitted, and its own.
#pragma once

#include <functional>

#include "graph/loop.h"
#include "graph/ops/recurrence.h"
#include "target/target.h"

namespace tilewright {

/// As `recur`, for a state whose parts have one type and are independent along all but their last
/// axis. With `emits`, it emits the first part of the state after each step. The columns of a
/// product in `body` are gates of the state's width, and a map reads only its own column of each.
Trip recur_rows(Hash site, const Dim& steps, const Values& initial, bool emits,
                const std::function<Values(const Value& step, const Values& state)>& body);

/// A view of a recurrence, or of a step of one.
class Recurrence {
 public:
  explicit Recurrence(const Value& node);

  const Dim& steps() const { return node_->window[0]; }
  int parts() const { return static_cast<int>(node_->loop->next.size()); }
  bool emits() const { return !node_.dim(0).is(parts() + (is_step() ? 1 : 0)); }
  const Dim& width() const { return node_.dim(-1); }
  Shape rows() const { return {node_.shape().begin() + 1, node_.shape().end() - 1}; }

  /// The values of the body that change from step to step, each after its inputs.
  const Values& varying() const { return varying_; }

  /// Those of them that are products.
  Values products() const;

  /// The multiply-adds of one row's step.
  Dim weights() const;

  /// Which part of the body's state `value` is. After those of the layer comes the step's number.
  int part_of(const Value& value) const;

  /// The input of the node that a value which is not `varying` stands for.
  const Value& input_for(const Value& invariant) const;

  /// The workgroup memory that a row needs: for two states, and for each product's left operand and
  /// its sums over `slices` parts of k.
  Dim shared_bytes(int slices) const;

  /// Whether one dispatch can take all the steps.
  bool is_one_kernel(const Target& target) const;

  /// The same result from a loop: over shorter recurrences if they are kernels, or else over steps.
  Value as_loop(const Target& target) const;

 private:
  bool is_step() const { return node_->primitive == Primitive::recurrence_step; }

  /// Whether a kernel can compute the body: it is maps, and products by weights, and their buffers
  /// fit beside those with which it reads and writes the state.
  bool suits_a_kernel(const Capabilities& caps, int64_t state_bindings) const;

  bool suits_workgroups(const Target& target) const;
  bool suits_step_kernel(const Target& target) const;
  Value in_step_kernels() const;

  /// The result of `count` of its steps, from step `first` and `state` on.
  Trip some_steps(const Value& first, const Dim& count, const Values& state) const;
  Trip in_blocks() const;
  Trip step_by_step() const;

  const Value& node_;
  Values invariants_, varying_;
};

}  // namespace tilewright

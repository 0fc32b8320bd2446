// Classification losses.
#include "frontend/onnx/lower/operator.h"

namespace tilewright::onnx {
namespace {

/// The loss of `log_probabilities`, which are [n, classes, ...], in the type of input 0.
Value likelihood_loss(const Node& node, const Value& log_probabilities) {
  const Dim classes = log_probabilities.dim(1);
  const Value labels = cast(i64, node.input(1, Rank{log_probabilities.rank() - 1}));
  const DType real = log_probabilities.dtype();
  const Value class_weights =
      node.has_input(2) ? cast(real, node.input(2)) : full({classes}, constant(real, 1));
  if (unsqueeze(labels, {1}).shape() != replaced(log_probabilities.shape(), 1, 1) ||
      class_weights.shape() != Shape{classes}) {
    node.fail("labels of {} and weights of {} do not fit {}", labels.shape(), class_weights.shape(),
              node.input(0).type());
  }
  const auto unless_ignored = [&](const Value& x) {
    if (!node.has_attribute("ignore_index")) return x;
    return map(labels, x, [&](const Expr& label, const Expr& e) {
      return select(label == node.integer("ignore_index"), 0, e);
    });
  };
  node.check_range(1, unless_ignored(labels), -classes, classes - 1);
  const Value weights = unless_ignored(gather(class_weights, labels, 0));
  const Value picked = squeeze(take_along(log_probabilities, unsqueeze(labels, {1}), 1), {1});
  const Value losses = unless_ignored(picked * weights * -1.0);

  const auto total = [](const Value& x) {
    return reshape(reduce(Reduction::sum, x, axis_range(0, x.rank())), {});
  };
  const int reduction = node.choice("reduction", {"mean", "sum", "none"});
  return cast(node.input(0).dtype(), reduction == 0   ? total(losses) / total(weights)
                                     : reduction == 1 ? total(losses)
                                                      : losses);
}

Value negative_log_likelihood_loss(const Node& node) {
  return likelihood_loss(node, widen(node.float_input(0, Rank::at_least(2))));
}

Values softmax_cross_entropy_loss(const Node& node) {
  const Value scores = node.float_input(0, Rank::at_least(2));
  const Value log_probabilities = log_softmax(widen(scores), 1);
  return {likelihood_loss(node, log_probabilities), cast(scores.dtype(), log_probabilities)};
}

constexpr Operator kOperators[] = {
    {.name = "NegativeLogLikelihoodLoss",
     .lower = negative_log_likelihood_loss,
     .attributes = "ignore_index reduction"},
    {.name = "SoftmaxCrossEntropyLoss",
     .lower = softmax_cross_entropy_loss,
     .attributes = "ignore_index reduction"},
};

}  // namespace

OperatorTable loss_operators() { return kOperators; }

}  // namespace tilewright::onnx


#include "kernels/reduce/long_reductions.h"

#include "core/error.h"
#include "kernels/pull/pull.h"

namespace tilewright {
namespace {

constexpr int64_t kLongestLoop = 16384;
constexpr int kMostRun = 8;

Values reductions_of(const Group& group) {
  return group.main_op ? Values{group.main_op} : group.reductions;
}

/// Fragments cannot share a row as a workgroup does. So a few rows of some length would leave the
/// device idle too, and are cut into short parts.
bool has_few_rows(const Task& task, const Value& value) {
  const Dim steps = product(window_of(value));
  return !task.caps.workgroups && value->body.defined() && steps.is_constant() && steps >= 256 &&
         steps <= kLongestLoop && typical(task.group.root.shape()) <= 1024;
}

int lanes_in_vector(DType dtype) { return 16 / bytes_of(dtype); }

class PartsPuller {
 public:
  explicit PartsPuller(const Task& task)
      : task_(task),
        size_(task.group.root.size()),
        order_(task.group.main_op ? task.group.main_op_order : task.storage().order) {}

  /// Reduces each part of the window of `value`, which may read the reductions before it.
  Pass reduce_parts(const Value& value) {
    const DType dtype = accumulator_type(value.dtype());
    const int lanes = lanes_in_vector(dtype);
    const Shape window = window_of(value);
    const Dim steps = product(window);
    const int run = alignment(steps, kMostRun);
    const int length = has_few_rows(task_, value) ? 32 : steps <= 1 << 24 ? 1 << 9 : 1 << 16;
    const int trips = length / run;
    const Dim vectors = ceil_div(steps, trips * run * lanes);
    const Value parts({.primitive = Primitive::input,
                       .type = {dtype, {size_, vectors * lanes}},
                       .identity = mix(task_.group.root.hash(), value.hash())});

    Kernel k = Kernel::of_items("reduce_parts", task_.caps, size_ * vectors);
    Operands operands(k, task_, parts);
    const Expr address = k.item() / vectors.expr();
    const Position at = position_at(address, value.shape(), order_);
    const Computed earlier = finish_reductions(k, operands, address);
    std::vector<Var> totals;
    for (int lane = 0; lane < lanes; ++lane) totals.push_back(start(k, value));
    k.loop("step", trips, [&](const Expr& trip) {
      for (int lane = 0; lane < lanes; ++lane) {
        const Expr number = (k.item() % vectors.expr() * trips + trip) * lanes + lane;
        const Expr runs = (steps / run).expr();
        k.when(number < runs, [&] {
          for (int i = 0; i < run; ++i) {
            const Position step = unflatten(assume_below(number, runs) * run + i, exprs(window));
            totals[lane].set(combine(value->reduction, totals[lane],
                                     reduction_term(operands, value, at, step, earlier)));
          }
        });
      }
    });
    operands.store(k.item() * lanes, {totals.begin(), totals.end()});
    reduced_.emplace_back(value, parts);
    return operands.finish(text("reduce in parts {}", parts.type()));
  }

  Pass finish() const {
    const int lanes = lanes_in_vector(task_.storage().dtype);
    Kernel k = Kernel::of_items("reduce", task_.caps, ceil_div(size_, lanes));
    Operands operands(k, task_);
    Exprs elements;
    for (int lane = 0; lane < lanes; ++lane) {
      // Lanes past the end repeat the last element, into the buffer's padding.
      const Expr address = min(k.item() * lanes + lane, size_.expr() - 1);
      elements.push_back(operands.result(address, finish_reductions(k, operands, address)));
    }
    operands.store(k.item() * lanes, elements);
    return operands.finish(text("reduce {}", task_.group.root.type()));
  }

 private:
  static Var start(Kernel& k, const Value& value) {
    return k.var("total", cast(accumulator_type(value.dtype()),
                               identity_of(value->reduction, value.dtype())));
  }

  /// The element at `address` of each reduction so far.
  Computed finish_reductions(Kernel& k, Operands& operands, const Expr& address) const {
    Computed computed;
    for (const auto& [value, parts] : reduced_) {
      const int lanes = lanes_in_vector(parts.dtype());
      const Expr count = parts.dim(1).expr();
      const Var total = start(k, value);
      k.loop("part", count / lanes, [&](const Expr& vector) {
        for (int lane = 0; lane < lanes; ++lane) {
          total.set(combine(value->reduction, total,
                            operands.load_scratch(parts, address * count + vector * lanes + lane)));
        }
      });
      computed[value.hash()] = k.let("reduced", total);
    }
    return computed;
  }

  const Task& task_;
  Dim size_;
  const Order& order_;
  std::vector<std::pair<Value, Value>> reduced_;  // Each reduction, and its parts.
};

}  // namespace

bool has_long_reductions(const Task& task) {
  const Values reductions = reductions_of(task.group);
  return !reductions.empty() && (product(window_of(reductions.front())) > kLongestLoop ||
                                 has_few_rows(task, reductions.front()));
}

Passes pull_in_parts(const Task& task) {
  PartsPuller puller(task);
  Passes passes;
  for (const Value& value : reductions_of(task.group)) passes.push_back(puller.reduce_parts(value));
  passes.push_back(puller.finish());
  return passes;
}

}  // namespace tilewright

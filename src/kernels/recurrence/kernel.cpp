#include "kernels/recurrence/kernel.h"

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "graph/loop.h"
#include "graph/recurrent_rows.h"
#include "kernels/distribute.h"
#include "kernels/ranking.h"
#include "kernels/recurrence/cell.h"

namespace tilewright {
namespace {

/// An invocation sums this many columns at once, and this many terms in each trip of its loop.
constexpr int kColumnsAtOnce = 4;
constexpr int kTermsAtOnce = 8;

/// More would leave each too few registers on some GPUs.
constexpr int kMostInvocations = 512;
constexpr int kInvocationsUnit = 64;

struct Workgroup {
  int invocations = 1;
  int slices = 1;  ///< Parts of each product's k that different invocations sum, side by side.
};

/// A step is bound by the latency of its loads, so it has as many in flight as fit.
Workgroup workgroup_for(const Recurrence& recurrence, const Capabilities& caps) {
  int depths = 0;
  int columns = 0;
  for (const Value& product : recurrence.products()) {
    depths += length_of(product->inputs[0]);
    columns += length_of(product);
  }
  const int most = std::min(kMostInvocations, caps.max_invocations);
  const int across = std::max(columns / kColumnsAtOnce, 1);
  const auto fits = [&](int slices) {
    return slices * across <= most && slices * kTermsAtOnce <= depths &&
           recurrence.shared_bytes(slices) <= caps.shared_bytes;
  };
  int slices = 1;
  while (fits(2 * slices)) slices *= 2;
  return {std::min(round_up(int64_t{slices} * across, kInvocationsUnit), most), slices};
}

class RecurrenceKernel {
 public:
  explicit RecurrenceKernel(const Task& task)
      : node_(task.group.main_op),
        recurrence_(node_),
        body_(*node_->loop),
        workgroup_(workgroup_for(recurrence_, task.caps)),
        width_(length_of(node_)),
        k_(Kernel::of_groups("recurrence", task.caps, product(recurrence_.rows()),
                             workgroup_.invocations)),
        operands_(k_, task),
        // One state is read while the next is written.
        states_(k_.shared("states", 2 * recurrence_.parts() * width_, 1)) {}

  Pass run() {
    for_each_part([&](int part, const Expr& column) {
      write(states_, place_of(0, part, column), operands_.element(node_->inputs[part], at(column)));
    });
    k_.barrier();
    const Expr steps = recurrence_.steps().expr();
    k_.loop("step", steps, [&](const Expr& step) { take_step(step); }, Unroll::never);
    for_each_part([&](int part, const Expr& column) {
      store((recurrence_.emits() ? steps : 0) + part, column,
            read(states_, place_of(steps, part, column)));
    });
    return operands_.finish(text("recurrence {} steps of {}×{}: invocations={} slices={}",
                                 recurrence_.steps(), product(recurrence_.rows()), width_,
                                 workgroup_.invocations, workgroup_.slices));
  }

 private:
  void take_step(const Expr& step) {
    step_ = step;
    for (const Value& product : recurrence_.products()) multiply(product);
    Cell cell = new_cell();
    for_each_part([&](int part, const Expr& column) {
      const Expr next = k_.let("next", cell.element(body_.next[part], at(column)));
      write(states_, place_of(step + 1, part, column), next);
      if (part == 0 && recurrence_.emits()) store(step, column, next);
    });
    k_.barrier();
  }

  /// Leaves the sums over each slice of k in workgroup memory. Their readers add them up.
  void multiply(const Value& product) {
    const auto left = left_operand(product->inputs[0]);
    const Value& weights = recurrence_.input_for(product->inputs[1]);
    const int depth = length_of(product->inputs[0]);
    const int columns = length_of(product);
    const int lanes = alignment(columns, kColumnsAtOnce);
    const Expr trips = ceil_div(Expr(depth), workgroup_.slices * kTermsAtOnce);
    const Shared partials = k_.shared("partials", workgroup_.slices * columns, 1);
    distribute(k_, workgroup_.slices * columns / lanes, [&](const Expr& number) {
      const Expr slice = number / (columns / lanes);
      const Expr first = number % (columns / lanes) * lanes;
      std::vector<Var> sums;
      for (int lane = 0; lane < lanes; ++lane) sums.push_back(k_.var("sum", 0.0F));
      k_.loop("trip", trips, [&](const Expr& trip) {
        for (int term = 0; term < kTermsAtOnce; ++term) {
          const Expr index = (slice * trips + trip) * kTermsAtOnce + term;
          const Expr factor = select(index < depth, left(min(index, depth - 1)), 0.0F);
          for (int lane = 0; lane < lanes; ++lane) {
            Position in_weights = at(first + lane);
            in_weights.end()[-2] = index;
            sums[lane].set(sums[lane] +
                           factor * operands_.element(weights, in_weights, index < depth));
          }
        }
      });
      for (int lane = 0; lane < lanes; ++lane)
        write(partials, slice * columns + first + lane, sums[lane]);
    });
    k_.barrier();
    partials_[product.hash()] = partials;
  }

  /// Every invocation reads much of it, so unless it is a part of the state it is worked out first.
  std::function<Expr(const Expr&)> left_operand(const Value& value) {
    if (value->primitive == Primitive::input)
      return [this, value](const Expr& index) { return new_cell().element(value, at(index)); };
    const Shared row = k_.shared("operand", length_of(value), 1);
    distribute(k_, length_of(value),
               [&](const Expr& index) { write(row, index, new_cell().element(value, at(index))); });
    k_.barrier();
    return [this, row](const Expr& index) { return read(row, index); };
  }

  Cell new_cell() {
    const auto state = [this](int part, const Expr& column) {
      return read(states_, place_of(step_, part, column));
    };
    const auto sum_of_slices = [this](const Value& product, const Expr& column) {
      Expr total = 0.0F;
      for (int slice = 0; slice < workgroup_.slices; ++slice)
        total = total + read(partials_.at(product.hash()), slice * length_of(product) + column);
      return total;
    };
    const Expr first = cast(kIndex, operands_.element(node_->inputs[recurrence_.parts()], {}));
    return {recurrence_, operands_, {first + step_, state, sum_of_slices}};
  }

  void for_each_part(const std::function<void(int part, const Expr& column)>& visit) {
    distribute(k_, width_, [&](const Expr& column) {
      for (int part = 0; part < recurrence_.parts(); ++part) visit(part, column);
    });
  }

  Position at(const Expr& column) const {
    Position position = unflatten(k_.group_id(), exprs(recurrence_.rows()));
    position.push_back(column);
    return position;
  }

  /// In `states_`, of the state that `step` starts from.
  Expr place_of(const Expr& step, int part, const Expr& column) const {
    return (step % 2 * recurrence_.parts() + part) * width_ + column;
  }

  Expr read(Shared array, const Expr& index) { return bitcast(f32, k_.load(array, index).front()); }
  void write(Shared array, const Expr& index, const Expr& value) {
    k_.store(array, index, {to_word(value)});
  }

  /// To place `number` along the first axis of the result.
  void store(const Expr& number, const Expr& column, const Expr& value) {
    const Expr row = number * product(recurrence_.rows()).expr() + k_.group_id();
    operands_.store_results(row * width_ + column, {value});
  }

  const Value& node_;
  Recurrence recurrence_;
  const Loop& body_;
  Workgroup workgroup_;
  int width_;
  Kernel k_;
  Operands operands_;
  Shared states_;
  Expr step_;
  std::unordered_map<Hash, Shared> partials_;  // By product.
};

}  // namespace

Pass recurrence_pass(const Task& task) { return RecurrenceKernel(task).run(); }

}  // namespace tilewright

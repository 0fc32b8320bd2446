
#include "kernels/pull/pull.h"

#include <algorithm>

#include "core/error.h"

namespace tilewright {
namespace {

/// A step with more reads than this, such as a binary search, gains nothing from being unrolled.
constexpr int kMostUnrolledReads = 4;
constexpr int64_t kMostUnrolledSteps = 32;
constexpr int kStepsPerTrip = 8;  // A 16-byte load of f16.

/// With fewer invocations than this for each compute unit, nothing hides the latency of loads.
constexpr double kBusyInvocations = 256;

/// With no more registers than this, decoding the terms of more than one word of results spills.
constexpr int kFewRegisters = 128;

Unroll unroll_for(const Value& value) {
  int reads = 0;
  if (value->body.defined()) {
    for_each_node({&value->body, 1}, [&](const Expr& e) { reads += e.op() == Op::read ? 1 : 0; });
  }
  return reads > kMostUnrolledReads ? Unroll::driver : Unroll::yes;
}

/// Calls `visit` with each run of the positions in `window` that start with `outer`.
void for_each_run(Kernel& k, const Shape& window, const Position& outer, Unroll unroll,
                  const std::function<void(const std::vector<Position>&)>& visit) {
  const bool innermost = outer.size() + 1 == window.size();
  const Dim& extent = window[outer.size()];
  const Dim rest = product(std::span(window).subspan(outer.size()));
  const int run = unroll == Unroll::driver ? 1
                  : rest.is_constant() && rest <= kMostUnrolledSteps
                      ? static_cast<int>(extent.fixed())
                  : innermost ? alignment(extent, kStepsPerTrip)
                              : 1;
  k.loop("step", (extent / run).expr(), [&](const Expr& trip) {
    std::vector<Position> steps(run, outer);
    for (int i = 0; i < run; ++i) steps[i].push_back(trip * run + i);
    if (innermost) return visit(steps);
    for (const Position& step : steps) for_each_run(k, window, step, unroll, visit);
  });
}

class Puller {
 public:
  /// It works out the results up to `end`. With `read_a`, a contraction's A comes from there.
  Puller(const Task& task, const std::string& name, const Dim& end, int lanes,
         ReadOperand read_a = {})
      : task_(task),
        read_a_(std::move(read_a)),
        computed_(lanes),
        k_(Kernel::of_items(name, task.caps, ceil_div(end, computed_.size()))),
        operands_(k_, task) {}

  /// Works out each lane's element of a reduce or a contraction, which is laid out in `order`.
  void reduce_over_window(const Value& value, const Order& order) {
    std::vector<Position> positions;
    std::vector<Var> totals;
    for (int lane = 0; lane < lanes(); ++lane) {
      positions.push_back(position_at(address(lane), value.shape(), order));
      totals.push_back(k_.var("total", empty_total(value)));
    }
    // Each unrolled run of terms is summed before it joins the total, which would round small terms
    // away one by one. A product is not regrouped, as a part of it might overflow alone.
    const bool apart = value->reduction == Reduction::sum;
    for_each_run(k_, window_of(value), {}, unroll_for(value), [&](const auto& steps) {
      Exprs runs = apart ? Exprs(lanes()) : Exprs(totals.begin(), totals.end());
      for (const Position& step : steps) {
        for (int lane = 0; lane < lanes(); ++lane) {
          const Expr term =
              reduction_term(operands_, value, positions[lane], step, computed_[lane], read_a_);
          runs[lane] = runs[lane].defined() ? combine(value->reduction, runs[lane], term) : term;
        }
      }
      for (int lane = 0; lane < lanes(); ++lane)
        totals[lane].set(apart ? totals[lane] + runs[lane] : runs[lane]);
    });
    for (int lane = 0; lane < lanes(); ++lane)
      computed_[lane][value.hash()] = k_.let("reduced", totals[lane]);
  }

  void add_parts(const Value& parts) {
    for (int lane = 0; lane < lanes(); ++lane) {
      Expr total = integer_constant(parts.dtype(), 0);
      for (int64_t part = 0; part < parts.dim(0).fixed(); ++part) {
        total = total + operands_.load_scratch(parts, parts.dim(1).expr() * part + address(lane));
      }
      computed_[lane][task_.group.main_op.hash()] = total;
    }
  }

  void take_sums(const ReadSum& read_sum) {
    for (int lane = 0; lane < lanes(); ++lane)
      computed_[lane][task_.group.main_op.hash()] = read_sum(operands_, address(lane));
  }

  /// Leaves the results before `first` as they are.
  void starting_at(const Dim& first, const std::function<void()>& body) {
    k_.when(k_.item() >= k_.parameter("first", first / lanes(), INT32_MAX), body);
  }

  void store() {
    Exprs elements;
    for (int lane = 0; lane < lanes(); ++lane)
      elements.push_back(operands_.result(address(lane), computed_[lane]));
    operands_.store(k_.item() * lanes(), elements);
  }

  Pass finish() {
    return operands_.finish(text("{} {}", k_.syntax().name, task_.group.root.type()));
  }

 private:
  int lanes() const { return static_cast<int>(computed_.size()); }

  /// Lanes past the end repeat the last element, into the buffer's padding.
  Expr address(int lane) const {
    const Dim size = task_.group.root.size();
    const Expr address = k_.item() * lanes() + lane;
    return divides(lanes(), size) ? address : min(address, size.expr() - 1);
  }

  const Task& task_;
  ReadOperand read_a_;
  std::vector<Computed> computed_;  // For each lane.
  Kernel k_;
  Operands operands_;
};

}  // namespace

VectorWidths vector_widths(const Task& task) {
  const DType dtype = task.storage().dtype;
  const int in_texel = 16 / bytes_of(dtype);
  if (!task.caps.workgroups) return {in_texel, in_texel};
  const int least = elements_per_word(dtype);
  return {least, std::max(alignment(task.group.root.size(), std::min(in_texel, 8)), least)};
}

int lanes_for_loops(const Task& task) {
  const auto [least, most] = vector_widths(task);
  const double affordable =
      typical(task.group.root.shape()) / (kBusyInvocations * task.target.profile.compute_units);
  const bool spills = bytes_of(task.storage().dtype) == 1 &&
                      task.target.profile.unit.registers_per_invocation <= kFewRegisters;
  int lanes = spills ? least : most;
  while (lanes > least && lanes > affordable) lanes /= 2;
  return lanes;
}

Shape window_of(const Value& value) {
  return value->body.defined() ? value->window : Shape{value->inputs[0].dim(-1)};
}

Expr reduction_term(Operands& operands, const Value& value, Position at, const Position& step,
                    const Computed& computed, const ReadOperand& read_a) {
  const DType dtype = accumulator_type(value.dtype());
  if (value->body.defined()) {
    at.insert(at.end(), step.begin(), step.end());
    return cast(dtype, operands.body(value, at, computed));
  }
  Position in_b = at;
  at.back() = in_b[at.size() - 2] = step[0];
  const Expr a = read_a ? read_a(operands, at) : operands.element(value->inputs[0], at);
  return cast(dtype, a) * cast(dtype, operands.element(value->inputs[1], in_b));
}

Pass pull(const Task& task, int lanes) {
  const Group& group = task.group;
  const bool contracts = group.main_op && !group.main_op->body.defined();
  Puller puller(task,
                contracts                     ? "dot"
                : group.main_op || group.rows ? "reduce"
                                              : "map",
                group.root.size(), lanes);
  if (group.main_op) puller.reduce_over_window(group.main_op, group.main_op_order);
  for (const Value& value : group.reductions)
    puller.reduce_over_window(value, task.storage().order);
  puller.store();
  return puller.finish();
}

Pass pull_band(const Task& task, const std::optional<Dim>& first, const Dim& end,
               const ReadOperand& read_a) {
  Puller puller(task, "dot", end, lanes_for_loops(task), read_a);
  const auto work = [&] {
    puller.reduce_over_window(task.group.main_op, task.group.main_op_order);
    puller.store();
  };
  first ? puller.starting_at(*first, work) : work();
  return puller.finish();
}

Pass pack_sums(const Task& task, const ReadSum& read_sum) {
  Puller puller(task, "pack", task.group.root.size(), lanes_for_loops(task));
  puller.take_sums(read_sum);
  puller.store();
  return puller.finish();
}

Pass sum_parts(const Task& task, const Value& parts) {
  Puller puller(task, "sum_parts", task.group.root.size(), lanes_for_loops(task));
  puller.add_parts(parts);
  puller.store();
  return puller.finish();
}

}  // namespace tilewright

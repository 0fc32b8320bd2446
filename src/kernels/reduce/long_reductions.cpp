
#include "kernels/reduce/long_reductions.h"

#include "core/error.h"
#include "kernels/pull/pull.h"

namespace tilewright {
namespace {

/// Mesa's software drivers end a shader's loops after 65,535 trips in all.
constexpr int64_t kMostTrips = 3 * kLongestLoop;

constexpr int kMostRun = 8;

// The terms in each part. Longer parts keep the loop that adds them up short.
constexpr int kShortPart = 32;
constexpr int kUsualPart = 1 << 9;
constexpr int kLongPart = 1 << 15;
constexpr int64_t kMostUsualParts = 1 << 15;

constexpr int64_t kLeastSharedRow = 256;
constexpr double kFewResults = 1024;

Values reductions_of(const Group& group) {
  return group.main_op ? Values{group.main_op} : group.reductions;
}

/// Fragments cannot share a row as a workgroup does. So a few rows of some length would leave the
/// device idle too, and are cut into short parts.
bool leaves_fragments_idle(const Task& task, const Value& value) {
  const Dim steps = product(window_of(value));
  return !task.caps.workgroups && value->body.defined() && steps.is_constant() &&
         steps >= kLeastSharedRow && steps <= kLongestLoop &&
         typical(task.group.root.shape()) <= kFewResults;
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
    const int length = leaves_fragments_idle(task_, value)     ? kShortPart
                       : steps <= kUsualPart * kMostUsualParts ? kUsualPart
                                                               : kLongPart;
    const int trips = length / run;
    const Dim vectors = ceil_div(steps, trips * run * lanes);
    const Value parts =
        task_.scratch(text("parts of {}", value.hash()), {dtype, {size_, vectors * lanes}});

    Kernel k = Kernel::of_items("reduce_parts", task_.caps, size_ * vectors);
    Operands operands(k, task_, parts);
    const Expr address = k.item() / vectors.expr();
    const Position at = position_at(address, value.shape(), order_);
    const Computed earlier = finish_reductions(k, operands, {address}).front();
    std::vector<Var> totals;
    for (int lane = 0; lane < lanes; ++lane) totals.push_back(k.var("total", empty_total(value)));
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
    Exprs addresses;
    // Lanes past the end repeat the last element, into the buffer's padding.
    for (int lane = 0; lane < lanes; ++lane)
      addresses.push_back(min(k.item() * lanes + lane, size_.expr() - 1));
    const std::vector<Computed> reduced = finish_reductions(k, operands, addresses);
    Exprs elements;
    for (int lane = 0; lane < lanes; ++lane)
      elements.push_back(operands.result(addresses[lane], reduced[lane]));
    operands.store(k.item() * lanes, elements);
    return operands.finish(text("reduce {}", task_.group.root.type()));
  }

 private:
  /// For each of `addresses`, the element of each reduction so far.
  std::vector<Computed> finish_reductions(Kernel& k, Operands& operands,
                                          const Exprs& addresses) const {
    std::vector<Computed> computed(addresses.size());
    for (const auto& [value, parts] : reduced_) {
      const int lanes = lanes_in_vector(parts.dtype());
      const Expr count = parts.dim(1).expr();
      std::vector<Var> totals;
      while (totals.size() < addresses.size()) totals.push_back(k.var("total", empty_total(value)));
      k.loop("part", count / lanes, [&](const Expr& vector) {
        for (std::size_t i = 0; i < addresses.size(); ++i) {
          for (int lane = 0; lane < lanes; ++lane) {
            const Expr place = addresses[i] * count + vector * lanes + lane;
            totals[i].set(
                combine(value->reduction, totals[i], operands.load_scratch(parts, place)));
          }
        }
      });
      for (std::size_t i = 0; i < addresses.size(); ++i)
        computed[i][value.hash()] = k.let("reduced", totals[i]);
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
  if (reductions.empty()) return false;
  const int64_t longest = std::min(kLongestLoop, kMostTrips / std::ssize(reductions));
  return product(window_of(reductions.front())) > longest ||
         leaves_fragments_idle(task, reductions.front());
}

Passes pull_in_parts(const Task& task) {
  PartsPuller puller(task);
  Passes passes;
  for (const Value& value : reductions_of(task.group)) passes.push_back(puller.reduce_parts(value));
  passes.push_back(puller.finish());
  return passes;
}

}  // namespace tilewright

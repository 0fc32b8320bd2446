#include "graph/host_tensors.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "graph/ops.h"
#include "graph/ops/indexing/segments.h"

namespace tilewright {
namespace {

/// Evaluations of a body, for one tensor. This many take some tens of seconds.
constexpr double kMostEvaluations = 1 << 26;

std::vector<int64_t> sizes_of(const Shape& shape, const HostTensors::SizeOf& size_of) {
  std::vector<int64_t> sizes;
  for (const Dim& dim : shape) sizes.push_back(size_of(dim));
  return sizes;
}

void append_bytes(const Expr& element, std::vector<std::byte>& bytes) {
  const int width = bytes_of(element.dtype());
  const int64_t bits = bitcast(width == 8   ? u64
                               : width == 4 ? u32
                               : width == 2 ? u16
                                            : u8,
                               element)
                           .node()
                           .id;
  std::ranges::copy(std::as_bytes(std::span(&bits, 1)).first(width), std::back_inserter(bytes));
}

/// The running totals along axis 1 of the constant `x`, which has three axes.
Value scanned(Reduction reduction, const Value& x) {
  const int64_t length = x.dim(1).fixed();
  Exprs totals(x.dim(2).fixed());
  std::vector<std::byte> bytes;
  for (int64_t i = 0, size = x.size().fixed(); i < size; ++i) {
    const Expr element = constant_at(x.dtype(), &x->data.bytes[i * bytes_of(x.dtype())]);
    Expr& total = totals[i % std::ssize(totals)];
    total = i / std::ssize(totals) % length == 0 ? element : combine(reduction, total, element);
    append_bytes(total, bytes);
  }
  return from_bytes(x.type(), bytes);
}

/// The body of a map or a reduce, as a list of steps that is run at each position in turn.
class Program {
 public:
  /// `inputs` are constants, in the place of those of `x`.
  Program(const Value& x, Values inputs, const HostTensors::SizeOf& size_of)
      : inputs_(std::move(inputs)),
        size_of_(size_of),
        sizes_(sizes_of(joined(x.shape(), x->window), size_of)),
        position_(sizes_.size()) {
    std::unordered_map<Hash, int> numbers;
    for_each_node({&x->body, 1}, [&](const Expr& e) {
      Step step{.node = e};
      for (const Expr& arg : e.args()) step.arguments.push_back(numbers.at(arg.hash()));
      numbers[e.hash()] = static_cast<int>(steps_.size());
      steps_.push_back(std::move(step));
    });
  }

  /// The body at the next position in row-major order.
  Expr next() {
    for (Step& step : steps_) {
      if (step.node.node().latest >= moved_) step.result = run(step);
    }
    moved_ = static_cast<int>(sizes_.size()) - 1;
    while (moved_ >= 0 && ++position_[moved_] == sizes_[moved_]) position_[moved_--] = 0;
    return steps_.back().result;
  }

 private:
  struct Step {
    Expr node;
    std::vector<int> arguments = {};  ///< Earlier steps.
    Expr result = {};
  };

  Expr run(const Step& step) const {
    const Expr& e = step.node;
    if (e.is_constant()) return e;
    if (e.op() == Op::symbol) return size_of_(Dim(e));
    if (e.op() == Op::axis) return position_[e.id()];
    if (e.op() == Op::read) return read(step);
    Exprs args;
    args.reserve(step.arguments.size());
    for (const int argument : step.arguments) args.push_back(steps_[argument].result);
    return make(e.op(), e.dtype(), std::move(args), e.id());
  }

  Expr read(const Step& step) const {
    const Value& input = inputs_[step.node.id()];
    const auto argument = [&](int i) { return steps_[step.arguments[i]].result.node().id; };
    int64_t offset = 0;
    for (int axis = 0; axis < input.rank(); ++axis) {
      const int64_t size = input.dim(axis).present();
      const int64_t index = argument(1 + axis);
      if (index < 0 || index >= size) return integer_constant(input.dtype(), 0);
      offset = offset * size + index;
    }
    if (argument(0) == 0) return integer_constant(input.dtype(), 0);
    return constant_at(input.dtype(), &input->data.bytes[offset * bytes_of(input.dtype())]);
  }

  Values inputs_;
  const HostTensors::SizeOf& size_of_;
  std::vector<int64_t> sizes_, position_;
  std::vector<Step> steps_;
  int moved_ = -1;  ///< The outermost axis that has just changed. A step on none from there on
                    ///< keeps its result.
};

}  // namespace

Value HostTensors::as_reduce(const Value& x) {
  if (x->primitive == Primitive::segments) return segments_as_reduce(x);
  if (x->primitive != Primitive::contraction) return x;
  const int last = x.rank() - 1;
  return reduce_window(Reduction::sum, x.shape(), {x->inputs[0].dim(last)},
                       [&](Reader& read, const Position& at, const Position& step) {
                         return cast(x.dtype(), read(x->inputs[0], replaced(at, last, step[0]))) *
                                cast(x.dtype(),
                                     read(x->inputs[1], replaced(at, last - 1, step[0])));
                       });
}

bool HostTensors::is_feasible(const Value& x) {
  if (x->primitive == Primitive::constant) return true;
  const Value plain = as_reduce(x);
  double evaluations = 1;
  for (const Dim& dim : joined(plain.shape(), plain->window))
    evaluations *= static_cast<double>(dim.present());
  return (plain->primitive == Primitive::map || plain->primitive == Primitive::reduce ||
          plain->primitive == Primitive::scan) &&
         evaluations <= kMostEvaluations;
}

const Value& HostTensors::operator()(const Value& x) {
  const auto is_missing = [&](const Value& value) { return !done_.contains(value.hash()); };
  for (Values pending{x}; !pending.empty();) {
    const Value value = pending.back();
    const auto missing = std::ranges::find_if(value->inputs, is_missing);
    if (missing != value->inputs.end() && !read_back_.contains(value.hash())) {
      pending.push_back(*missing);
      continue;
    }
    if (is_missing(value)) done_[value.hash()] = compute(value);
    pending.pop_back();
  }
  return done_.at(x.hash());
}

Value HostTensors::compute(const Value& x) const {
  if (x->primitive == Primitive::constant) return x;
  const DType dtype = x.dtype();
  const Shape shape = shape_from(sizes_of(x.shape(), size_of_));
  std::vector<std::byte> bytes;
  if (const auto known = read_back_.find(x.hash()); known != read_back_.end()) {
    Rewriter with_sizes([&](const Expr& e, const Exprs&) {
      return e.op() == Op::symbol ? Expr(size_of_(Dim(e))) : Expr();
    });
    for (const Expr& e : known->second) append_bytes(with_sizes(e), bytes);
    return from_bytes({dtype, shape}, bytes);
  }
  if (x->primitive == Primitive::scan) return scanned(x->reduction, done_.at(x->inputs[0].hash()));
  const Value plain = as_reduce(x);
  Values inputs;
  for (const Value& input : plain->inputs) inputs.push_back(done_.at(input.hash()));
  Program program(plain, std::move(inputs), size_of_);
  const int64_t terms = size_of_(product(plain->window));
  for (int64_t count = product(shape).fixed(); count > 0; --count) {
    Expr element = program.next();
    for (int64_t term = 1; term < terms; ++term)
      element = combine(plain->reduction, element, program.next());
    append_bytes(element, bytes);
  }
  return from_bytes({dtype, shape}, bytes);
}

}  // namespace tilewright

#include "kernels/attention/partial_means.h"

#include <numbers>
#include <utility>

#include "core/math.h"
#include "kernels/ranking.h"
#include "kernels/reduce/partition.h"

namespace tilewright {
namespace {

constexpr int kColumns = PartialMean::kColumns;

/// Merging is bound by its loads, so small workgroups spread those over more compute units.
constexpr int kMergingInvocations = 64;

Dim rows_of(const Value& attention) {
  return product(std::span(attention.shape()).first(attention.rank() - 1));
}

}  // namespace

Expr relative_weight(const Expr& logit, const Expr& peak) {
  return exp2((logit - peak) * std::numbers::log2e);
}

void Merge::run(Kernel& k, const Expr& number) const {
  Partition lanes(k, sharing(k.caps()), 1);
  const Expr mean = k.let("mean", min(number / lanes.size(), means.expr() - 1), means.expr());
  std::vector<PartialMean> own;
  for (int first = 0; first < parts; first += lanes.size())
    own.push_back(read(mean, first + lanes.rank()));

  Expr peak = own.front().peak;
  for (const PartialMean& part : std::span(own).subspan(1)) peak = max(peak, part.peak);
  peak = lanes.reduce(Reduction::finite_max, {peak}).front();
  Exprs sums(kColumns + 1, 0.0F);  // The total is the last.
  for (const PartialMean& part : own) {
    const Expr factor = k.let("factor", relative_weight(part.peak, peak));
    for (int i = 0; Expr& sum : sums) {
      sum = k.let("sum", sum + (i < kColumns ? part.sums[i] : part.total) * factor);
      ++i;
    }
  }
  sums = lanes.reduce(Reduction::sum, sums);
  const PartialMean merged{peak, sums.back(), {sums.begin(), sums.end() - 1}};
  k.when((number < invocations(k.caps()).expr()) & (lanes.rank() == 0),
         [&] { write(mean, merged); });
}

void write_mean(Operands& operands, const Task& task, const Expr& row, const Expr& column,
                const PartialMean& mean) {
  const Value& attention = task.group.main_op;
  const Expr& total = mean.total;
  const Expr factor =
      1.0F / (attention->zero_rows == ZeroRows::none ? total : select(total == 0, 1, total));
  const Expr is_kept =
      attention->zero_rows == ZeroRows::all ? (total > 0.0F) & !is_nan(total) : Expr(true);
  Exprs run;
  for (const Expr& sum : mean.sums) run.push_back(select(is_kept, sum * factor, 0.0F));
  const Expr queries = attention.dim(-2).expr();
  operands.write_results(row / queries, row % queries, column, run);
}

SplitMeans::SplitMeans(const Task& task, int split)
    : task_(task),
      split_(split),
      width_(round_up(task.group.main_op.dim(-1).fixed(), kColumns)),
      buffer_(
          task.scratch("means", {f32, {rows_of(task.group.main_op), split, width_ + kColumns}})) {}

Expr SplitMeans::address(const Expr& row, const Expr& part, const Expr& column) const {
  return (row * split_ + part) * (width_ + kColumns) + column;
}

void SplitMeans::write(Kernel& k, Operands& operands, const Expr& row, const Expr& part,
                       const Expr& column, const PartialMean& mean) const {
  operands.store(address(row, part, column), mean.sums);
  k.when(column == 0,
         [&] { operands.store(address(row, part, width_), {mean.peak, mean.total, 0.0F, 0.0F}); });
}

Pass SplitMeans::merging_pass(std::string description) const {
  const int runs = width_ / kColumns;
  Merge merge{split_, rows_of(task_.group.main_op) * runs, {}, {}};
  const int invocations = std::max(kMergingInvocations, task_.caps.subgroup_size);
  Kernel k = Kernel::of_groups("merge_keys", task_.caps,
                               ceil_div(merge.invocations(task_.caps), invocations), invocations);
  Operands operands(k, task_);
  merge.read = [&](const Expr& run, const Expr& part) {
    const auto load = [&](const Expr& column) {
      return k.let("part", operands.load_scratch(buffer_, address(run / runs, part, column)));
    };
    PartialMean mean{load(width_), load(width_ + 1), {}};
    for (int i = 0; i < kColumns; ++i) mean.sums.push_back(load(run % runs * kColumns + i));
    return mean;
  };
  merge.write = [&](const Expr& run, const PartialMean& mean) {
    write_mean(operands, task_, run / runs, run % runs * kColumns, mean);
  };
  merge.run(k, k.group_id() * invocations + k.local_id());
  return operands.finish(std::move(description));
}

}  // namespace tilewright

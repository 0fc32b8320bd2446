
#include "kernels/attention/kernel.h"

#include "core/error.h"
#include "core/math.h"
#include "graph/fusion/attention.h"
#include "kernels/attention/softmax.h"
#include "kernels/attention/visible_keys.h"
#include "kernels/mma/operand_facts.h"

namespace tilewright {
namespace {

class Attention {
 public:
  Attention(const Task& task, const AttentionProblem& problem, const AttentionSchedule& schedule)
      : main_op_(task.group.main_op),
        problem_(problem),
        s_(schedule),
        layout_(schedule, problem, task.caps),
        queries_(main_op_.dim(-2).expr()),
        keys_(main_op_->window[0].expr()),
        grid_(grid_of(main_op_, schedule)),
        k_(Kernel::of_groups("attention", task.caps, product(grid_),
                             layout_.scoring.invocations(task.caps))),
        operands_(k_, task),
        memory_(k_.shared("tiles", layout_.vectors, 4)) {
    batch_ = unflatten(k_.group_id(), exprs(grid_));
    for (std::size_t i = 0; i < grid_.size(); ++i)
      batch_[i] = k_.let("tile", batch_[i], grid_[i].expr());
    first_query_ = batch_.back() * s_.queries;
    batch_.pop_back();
    skip_hidden_blocks();
  }

  Pass run() {
    const Tile queries{memory_, 0, layout_.queries};
    const Tile keys{memory_, layout_.queries.vectors(), layout_.keys};
    const Tile values{memory_, keys.start + layout_.keys.vectors(), layout_.values};
    const Tile scores{memory_, values.start + layout_.values.vectors(), layout_.scores};

    const Expr blocks = ceil_div(keys_, s_.keys);
    const auto read_key = [&](const Expr& block, const Expr& key, const Expr& depth) {
      return operand(1, depth, block * s_.keys + key);
    };
    const auto read_value = [&](const Expr& block, const Expr& column, const Expr& key) {
      return operand(2, block * s_.keys + key, column);
    };
    TileLoader load_queries(k_, layout_.queries, std::bind_front(&Attention::query, this));
    TileLoader load_keys(k_, layout_.keys, blocks, read_key);
    TileLoader load_values(k_, layout_.values, blocks, read_value);
    const auto fetch = [&](const Expr& block) {
      load_keys.fetch(block);
      load_values.fetch(block);
    };
    load_queries.fetch();
    fetch(first_block_);
    load_queries.commit(queries);

    const std::unique_ptr<Softmax> softmax = make_softmax(scores);
    k_.loop("block", end_block_ - first_block_, [&](const Expr& trip) {
      const Expr block = assume_below(first_block_ + trip, blocks);
      load_keys.commit(keys, block);
      load_values.commit(values, block);
      k_.barrier();
      k_.when(block + 1 < end_block_, [&] { fetch(k_.let("next", block + 1, blocks)); });
      const Expr first = block * s_.keys;
      k_.when(has_queries(), [&] {
        softmax->add({queries, keys, values, std::bind_front(&Attention::logit, this, first),
                      keys_ - first});
      });
      k_.barrier();
    });

    if (main_op_->zero_rows == ZeroRows::all) row_is_valid_ = k_.shared("valid", s_.queries, 1);
    Accumulators& means = softmax->finish(std::bind_front(&Attention::normalize, this));
    if (row_is_valid_) k_.barrier();
    means.store(memory_, layout_.vectors, std::bind_front(&Attention::write, this));
    return operands_.finish(text("attention {}: {}", problem_, s_.text()));
  }

 private:
  /// The batch axes, and then the tiles of queries.
  static Shape grid_of(const Value& attention, const AttentionSchedule& schedule) {
    Shape grid(attention.shape().begin(), attention.shape().end() - 1);
    grid.back() = ceil_div(grid.back(), schedule.queries);
    return grid;
  }

  /// Leaves out the blocks of keys that no query of the tile sees, though never all of them.
  void skip_hidden_blocks() {
    const auto for_query = [&](const Expr& bound, const Expr& query) {
      Value::Node node = main_op_.node();
      node.body = bound;
      return operands_.body(Value(std::move(node)), in_batch({min(query, queries_ - 1), 0, 0}));
    };
    const VisibleKeys visible = visible_keys(main_op_);
    const Expr blocks = ceil_div(keys_, s_.keys);
    end_block_ = blocks;
    padding_ = blocks * s_.keys - keys_;
    for (const Expr& bound : visible.lasts) {
      const Expr last = max(for_query(bound, first_query_ + s_.queries - 1), 0);
      end_block_ = k_.let("end_block", min(last / s_.keys + 1, end_block_), blocks + 1);
      padding_ = max(end_block_ * s_.keys - keys_, 0);
    }
    for (const Expr& bound : visible.firsts) {
      const Expr first = max(for_query(bound, first_query_), 0) / s_.keys;
      first_block_ = k_.let("first_block", clamp(first, first_block_, end_block_ - 1), blocks);
    }
  }

  std::unique_ptr<Softmax> make_softmax(const Tile& scores) {
    if (!s_.direct) return staged_softmax(k_, s_, layout_, scores);
    if (s_.unit == MultiplyUnit::matrices) return direct_softmax(k_, s_, layout_);
    return shuffled_softmax(k_, s_, layout_, std::bind_front(&Attention::query, this));
  }

  Position in_batch(std::initializer_list<Expr> rest) const {
    Position position = batch_;
    position.insert(position.end(), rest);
    return position;
  }

  Expr operand(int input, const Expr& row, const Expr& column) {
    const Value& value = main_op_->inputs[input];
    return operands_.element(value, in_batch({row, column}),
                             (row < value.dim(-2).expr()) & (column < value.dim(-1).expr()));
  }

  Expr query(const Expr& row, const Expr& depth) { return operand(0, first_query_ + row, depth); }

  /// In a direct schedule subgroups are independent, so one whose rows are all past the last query
  /// skips its work.
  Expr has_queries() const {
    if (!s_.direct) return true;
    const int subgroup = k_.caps().subgroup_size;
    const int rows = s_.queries * subgroup / k_.invocations();
    return first_query_ + k_.local_id() / subgroup * rows < queries_;
  }

  Expr logit(const Expr& first_key, const Expr& row, const Expr& column, const Expr& score) {
    const Expr line = min(first_query_ + row, queries_ - 1);
    const Expr key = first_key + column;
    return Rewriter([&](const Expr& e, const Exprs&) {
      return e.same(attention_score()) ? score : Expr();
    })(operands_.body(main_op_, in_batch({line, 0, key}), {}, key < keys_));
  }

  Expr normalize(const Expr& row, const Expr& peak, const Expr& with_padding) {
    const Expr padding = cast(f32, padding_);
    const Expr total = with_padding - select(peak > kPaddingLogit, 0.0F, padding);
    if (row_is_valid_) k_.store(*row_is_valid_, row, {cast(u32, (total > 0.0F) & !is_nan(total))});
    return 1.0F / (main_op_->zero_rows == ZeroRows::none ? total : select(total == 0, 1, total));
  }

  void write(const Expr& row, const Expr& column, Exprs run) {
    if (row_is_valid_) {
      const Expr is_valid = k_.load(*row_is_valid_, row).front() != 0;
      for (Expr& sum : run) sum = select(is_valid, sum, 0.0F);
    }
    const Expr batch = flatten(batch_, exprs(grid_));
    operands_.write_results(batch, first_query_ + row, column, run);
  }

  const Value& main_op_;
  const AttentionProblem& problem_;
  const AttentionSchedule& s_;
  AttentionLayout layout_;
  Expr queries_, keys_;
  Shape grid_;
  Kernel k_;
  Operands operands_;
  Shared memory_;
  // With ZeroRows::all, whether each row is kept or is written as zeros. Scaling by 0 would not
  // clear accumulators that are NaN.
  std::optional<Shared> row_is_valid_;
  Position batch_;
  Expr first_query_;
  Expr first_block_ = 0, end_block_;
  Expr padding_;  // The columns of those blocks that lie past the last key.
};

}  // namespace

AttentionProblem attention_problem(const Task& task) {
  const Value& attention = task.group.main_op;
  const Extents extents(attention);
  return {.batch = representative_size(extents.batch),
          .queries = representative_rows(task),
          .keys = representative_size(attention->window[0]),
          .depth = representative_size(extents.k),
          .width = representative_size(extents.n),
          .types = product_types(task),
          .fixed_queries = extents.m.is_constant(),
          .queries_along_depth = a_runs_along_k(task),
          .keys_along_depth = b_runs_along_k(task),
          .gathers = a_is_gathered(task)};
}

Passes passes_of(const Task& task, const AttentionProblem& problem,
                 const AttentionSchedule& schedule) {
  return {Attention(task, problem, schedule).run()};
}

}  // namespace tilewright

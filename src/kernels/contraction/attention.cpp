#include "kernels/contraction/attention.h"

#include <cfloat>
#include <numbers>

#include "core/error.h"
#include "graph/attention.h"
#include "kernels/contraction/product.h"
#include "kernels/team.h"

namespace tilewright {
namespace {

class Attention {
 public:
  Attention(const Task& task, const Problem& problem, const Schedule& schedule)
      : anchor_(task.group.anchor),
        problem_(problem),
        s_(schedule),
        layout_(attention_layout(schedule, problem, task.caps)),
        queries_(anchor_.dim(-2).expr()),
        keys_(anchor_->window[0].expr()),
        grid_(grid_of(anchor_, schedule)),
        k_(Kernel::of_groups("attention", task.caps, product(grid_),
                             invocations(schedule, task.caps))),
        operands_(k_, task),
        vectors_(shared_vectors(schedule, problem, task.caps)),
        memory_(k_.shared("tiles", vectors_, 4)),
        factors_(k_.shared("factors", schedule.tile_m, 1)),
        team_(k_, k_.invocations() / schedule.tile_m, 1),
        peak_(k_.var("peak", -FLT_MAX)),
        total_(k_.var("total", 0.0F)) {
    batch_ = unflatten(k_.group_id(), exprs(grid_));
    for (std::size_t i = 0; i < grid_.size(); ++i)
      batch_[i] = k_.let("tile", batch_[i], grid_[i].expr());
    first_query_ = batch_.back() * s_.tile_m;
    batch_.pop_back();
  }

  Pass run() {
    const Tile queries{memory_, 0, layout_.queries};
    const Tile keys{memory_, layout_.queries.vectors(), layout_.keys};
    const Tile values{memory_, keys.start + layout_.keys.vectors(), layout_.values};
    const Tile scores{memory_, values.start + layout_.values.vectors(), layout_.scores};
    const Tile weights{memory_, scores.start, layout_.weights};

    const Loader load_queries(k_, layout_.queries, f32);
    const Loader load_keys(k_, layout_.keys, f32);
    const Loader load_values(k_, layout_.values, f32);
    const auto fetch = [&](const Expr& block) {
      const Expr first = block * s_.tile_n;
      load_keys.fetch(
          [&](const Expr& key, const Expr& depth) { return operand(1, depth, first + key); });
      load_values.fetch(
          [&](const Expr& column, const Expr& key) { return operand(2, first + key, column); });
    };
    load_queries.fetch(
        [&](const Expr& row, const Expr& depth) { return operand(0, first_query_ + row, depth); });
    fetch(0);
    load_queries.deliver(queries);

    const std::unique_ptr<Product> output = make_product(k_, layout_.output, f32);
    const Expr blocks = ceil_div(keys_, s_.tile_n);
    k_.loop("block", blocks, [&](const Expr& block) {
      load_keys.deliver(keys);
      load_values.deliver(values);
      k_.barrier();
      k_.when(block + 1 < blocks, [&] { fetch(k_.let("next", block + 1, blocks)); });
      const std::unique_ptr<Product> product = make_product(k_, s_, f32);
      product->add(queries, keys);
      product->store(scores);
      output->row_barrier();
      const Exprs logits = own_logits(scores, block);
      output->row_barrier();
      weigh(logits, weights);
      output->row_barrier();
      output->scale_rows(factors_);
      output->add(weights, values);
      k_.barrier();
    });

    const Expr total = team_.fold(Fold::sum, {total_}).front();
    set_factor(anchor_->tolerates_empty_rows ? select(total > 0.0F, 1.0F / total, 0.0F)
                                             : 1.0F / total);
    output->row_barrier();
    output->scale_rows(factors_);
    output->drain(memory_, vectors_, problem_.result_bytes == 2 ? 8 : 4,
                  std::bind_front(&Attention::write, this));
    return operands_.finish(text("attention {}: {}", problem_, s_));
  }

 private:
  /// The batch axes, and then the tiles of queries.
  static Shape grid_of(const Value& attention, const Schedule& schedule) {
    Shape grid(attention.shape().begin(), attention.shape().end() - 1);
    grid.back() = ceil_div(grid.back(), schedule.tile_m);
    return grid;
  }

  Position in_batch(std::initializer_list<Expr> rest) const {
    Position position = batch_;
    position.insert(position.end(), rest);
    return position;
  }

  Expr operand(int input, const Expr& row, const Expr& column) {
    const Value& value = anchor_->inputs[input];
    return operands_.element(value, in_batch({row, column}),
                             (row < value.dim(-2).expr()) & (column < value.dim(-1).expr()));
  }

  // Each row of scores belongs to a team, and each member has a run of its columns.
  int own_columns() const { return s_.tile_n / team_.size(); }
  Expr first_own_column() const { return team_.member() * own_columns(); }

  Exprs own_logits(const Tile& scores, const Expr& block) {
    const Expr query = min(first_query_ + team_.number(), queries_ - 1);
    Exprs logits;
    for (int first = 0; first < own_columns(); first += 4) {
      for (const Expr& word :
           k_.load(memory_, scores.vector_at(team_.number(), first_own_column() + first))) {
        const Expr key = block * s_.tile_n + first_own_column() + std::ssize(logits);
        Rewriter with_score([&](const Expr& e, const Exprs&) {
          return e.same(attention_score()) ? bitcast(f32, word) : Expr();
        });
        const Expr logit =
            with_score(operands_.body(anchor_, in_batch({query, 0, key}), {}, key < keys_));
        logits.push_back(k_.let("logit", select(key < keys_, logit, lowest(f32))));
      }
    }
    return logits;
  }

  /// Stores the exponentials of `logits` less the greatest so far, and the factor that brings what
  /// has been summed already to the same scale.
  void weigh(const Exprs& logits, const Tile& weights) {
    Expr peak = peak_;
    for (const Expr& logit : logits) peak = max(peak, logit);
    peak = team_.fold(Fold::max, {peak}).front();
    const auto relative = [&](const Expr& x) {
      return k_.let("weight", exp2((x - peak) * std::numbers::log2e));
    };
    const Expr factor = relative(peak_);
    set_factor(factor);
    Expr total = total_ * factor;
    const int lanes = weights.layout.lanes;
    for (int first = 0; first < own_columns(); first += lanes) {
      Exprs run;
      for (const Expr& logit : std::span(logits).subspan(first, lanes)) {
        const Expr weight = relative(logit);
        total = total + weight;
        run.push_back(cast(lanes == 8 ? f16 : f32, weight));
      }
      k_.store(memory_, weights.vector_at(team_.number(), first_own_column() + first),
               pack_words(run));
    }
    total_.set(total);
    peak_.set(peak);
  }

  void set_factor(const Expr& factor) {
    k_.when(team_.member() == 0,
            [&] { k_.store(factors_, team_.number(), {bitcast(u32, factor)}); });
  }

  void write(const Expr& row, const Expr& column, const Exprs& sums) {
    const Expr batch = flatten(batch_, exprs(grid_));
    operands_.write_sums(batch, first_query_ + row, column, sums);
  }

  const Value& anchor_;
  const Problem& problem_;
  const Schedule& s_;
  AttentionLayout layout_;
  Expr queries_, keys_;
  Shape grid_;
  Kernel k_;
  Operands operands_;
  int vectors_;
  Shared memory_, factors_;
  Team team_;
  Var peak_, total_;  // Of this invocation's row, and of its columns of that.
  Position batch_;
  Expr first_query_;
};

}  // namespace

Pass attention_kernel(const Task& task, const Problem& problem, const Schedule& schedule) {
  return Attention(task, problem, schedule).run();
}

}  // namespace tilewright

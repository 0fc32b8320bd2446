#include "kernels/attention/decode_kernel.h"

#include <algorithm>
#include <array>
#include <cfloat>

#include "core/error.h"
#include "graph/fusion/appends.h"
#include "graph/fusion/attention.h"
#include "graph/ops/shapes.h"
#include "kernels/attention/appending.h"
#include "kernels/attention/partial_means.h"
#include "kernels/attention/visible_keys.h"
#include "kernels/reduce/partition.h"

namespace tilewright {
namespace {

constexpr int kColumns = PartialMean::kColumns;

// Among an attention's inputs.
constexpr int kKeys = 1;
constexpr int kValues = 2;

constexpr int64_t kMostSharingHeads = 128;

// Sizes that change between runs are scheduled by range, for a size in its middle. Few rows need
// the keys split among workgroups, unless those are few too.
constexpr int64_t kTypicalFewRows = 128;
constexpr int64_t kTypicalManyRows = 4096;
constexpr int64_t kTypicalQueries = 4;
constexpr int64_t kFewKeys = 512;
constexpr int64_t kTypicalFewKeys = 192;
constexpr int64_t kTypicalManyKeys = 4096;

/// How many neighbours along the last axis of the batch have the same keys and values.
int64_t sharing_heads(const Task& task) {
  const Value& attention = task.group.main_op;
  const int axis = attention.rank() - 3;
  if (axis < 0 || !attention.dim(axis).is_constant()) return 1;
  const int64_t heads = attention.dim(axis).fixed();
  Kernel k = Kernel::of_items("probe", task.caps, 1);
  Operands operands(k, task);
  for (int64_t sharing = std::min(heads, kMostSharingHeads); sharing > 1; --sharing) {
    if (heads % sharing != 0) continue;
    const Position place = axes_of({heads / sharing, sharing}, attention.rank());
    const auto is_shared = [&](const Value& operand) {
      const auto of_head = [&](const Expr& head) {
        return operands.element(operand, replaced(axes_of(operand.shape()), axis, head));
      };
      return of_head(place[0] * sharing + place[1]).same(of_head(place[0] * sharing));
    };
    if (is_shared(attention->inputs[1]) && is_shared(attention->inputs[2])) return sharing;
  }
  return 1;
}

bool loads_f16(const Task& task, const Value& operand) {
  Kernel k = Kernel::of_items("probe", task.caps, 1);
  Operands operands(k, task);
  const Expr load = operands.largest_load(operands.element(operand, axes_of(operand.shape())));
  return task.group.half_operands && load.defined() && load.dtype() == f16;
}

/// The axes of the batch, where the heads that share keys count as one.
Shape batch_of(const Value& attention, int64_t sharing) {
  Shape batch = part(attention.shape(), 0, attention.rank() - 2);
  if (!batch.empty()) batch.back() = batch.back() / sharing;
  return batch;
}

class Decode {
 public:
  Decode(const Task& task, const DecodeProblem& problem, const DecodeSchedule& schedule,
         const std::optional<SplitMeans>& split)
      : task_(task),
        main_op_(task.group.main_op),
        p_(problem),
        s_(schedule),
        split_(split),
        appends_(appends_of(task.group, task.stored)),
        keys_(main_op_->window[0].expr()),
        sharing_(sharing_heads(task)),
        row_count_(main_op_.dim(-2) * sharing_),
        grid_(joined(batch_of(main_op_, sharing_), Shape{ceil_div(row_count_, s_.rows), s_.split})),
        k_(Kernel::of_groups("attention", task.caps,
                             product(grid_) + appending_groups(appends_, s_.invocations()),
                             s_.invocations())),
        operands_(k_, task, split ? split->buffer() : Value()),
        slices_(k_, s_.slices, 1) {}

  Pass run() {
    const Expr attending = product(grid_).expr();
    k_.when(appends_.empty() ? Expr(true) : k_.group_id() < attending, [&] {
      place_rows(assume_below(k_.group_id(), attending));
      place_keys();
      attend();
      finish();
    });
    append_rows(k_, operands_, appends_, k_.group_id() - attending);
    return operands_.finish(text("attention {}: {}", p_, s_.text()));
  }

 private:
  /// One query of one head, and what this invocation has gathered for it.
  struct Row {
    Position at;  // In the batch, and then among the queries.
    Exprs query = {};
    std::vector<Var> state = {};  // The peak, the total, and then the sums.
  };

  /// One of the keys that this invocation takes in a trip. If it is neither old nor new, it weighs
  /// nothing.
  struct Key {
    Expr number;
    Expr is_old;  // It is in memory already.
    Expr is_new;  // Other workgroups are storing it meanwhile.

    Expr is_real() const { return is_old | is_new; }
  };
  using Keys = std::vector<Key>;

  /// This invocation's slices of some keys or values, as they were loaded.
  using Loaded = std::vector<Exprs>;

  void place_rows(const Expr& group) {
    batch_ = unflatten(group, exprs(grid_));
    for (std::size_t i = 0; i < grid_.size(); ++i)
      batch_[i] = k_.let("place", batch_[i], grid_[i].expr());
    part_ = batch_.back();
    first_row_ = batch_.end()[-2] * s_.rows;
    batch_.resize(batch_.size() - 2);
    rows_before_ = flatten(batch_, part(exprs(grid_), 0, std::ssize(batch_))) * row_count_.expr();
    if (!batch_.empty()) batch_.back() = batch_.back() * sharing_;

    const Expr queries = main_op_.dim(-2).expr();
    for (int r = 0; r < s_.rows; ++r) {
      // Rows past the last repeat it, and are not written.
      const Expr row = min(first_row_ + r, row_count_.expr() - 1);
      Position at = batch_;
      if (!at.empty()) at.back() = at.back() + row / queries;
      rows_.push_back({joined(at, Position{row % queries})});
    }
  }

  /// Only "yes" is guarded, as the other answer is right at any sizes.
  bool is_at_end(const NewRows& added) const {
    const Dim keys(keys_);
    return added.end().present() == keys.present() && added.end() == keys;
  }

  /// Gives the workgroup an even share of the keys that any of its rows may see.
  void place_keys() {
    const VisibleKeys visible = visible_keys(main_op_);
    const bool grows = !appends_.empty() && is_at_end(appends_.front());
    const auto for_any_row = [&](const Expr& bound, const auto& either) {
      Value::Node node = main_op_.node();
      node.body = bound;
      const Value value(std::move(node));
      Expr found;
      for (const Row& row : rows_) {
        const Expr own = operands_.body(value, joined(row.at, Position{0, 0}));
        found = found.defined() ? either(found, own) : own;
      }
      return found;
    };
    Expr first = 0;
    Expr end = grows ? appends_.front().start.expr() : keys_;
    for (const Expr& bound : visible.firsts)
      first = max(first, for_any_row(bound, [](auto& a, auto& b) { return min(a, b); }));
    // A cache that grows has nothing to skip at its end, so its loads need not wait for a length.
    for (const Expr& bound : grows ? Exprs() : visible.lasts)
      end = min(end, for_any_row(bound, [](auto& a, auto& b) { return max(a, b); }) + 1);
    const Expr added = appends_.empty() ? Expr(0) : appends_.front().count().expr();
    const Expr share = ceil_div(max(end - first, 0) + added, s_.split);
    first_key_ = k_.let("first_key", first + part_ * share, INT32_MAX);
    new_keys_ = k_.let("new_keys", select(part_ == s_.split - 1, added, 0), kFewQueries + 1);
    own_keys_ = k_.let("own_keys", new_keys_ + clamp(end - first_key_, 0, share), INT32_MAX);
    skips_new_keys_ = !appends_.empty() && !grows;
  }

  /// The new keys come first, so they are all in the first trip.
  Keys keys_of(const Expr& trip) {
    Keys keys;
    for (int i = 0; i < s_.own_keys; ++i) {
      const Expr place = trip * s_.keys + i * s_.keys_side_by_side() + slices_.number();
      const Expr is_new = place < new_keys_;
      Expr number = first_key_ + place - new_keys_;
      Expr is_old = (place < own_keys_) & !is_new;
      if (!appends_.empty()) {
        const Expr start = appends_.front().start.expr();
        if (skips_new_keys_)
          is_old = is_old & !in_range(number - start, appends_.front().count().expr());
        number = select(is_new, start + place, number);
      }
      number = k_.let("key", number, INT32_MAX);
      keys.push_back({number, is_old, is_new & (number < keys_)});
    }
    return keys;
  }

  /// Each trip's loads are started as soon as the trip before it has no more need of its own.
  void attend() {
    const Keys first = keys_of(0);
    const std::array held{variables(load_old(kKeys, first)), variables(load_old(kValues, first))};
    start_rows();
    compute_new(first, held);
    const auto take_trip = [&](const Expr& trip) {
      const Keys now = keys_of(trip);
      const Keys next = keys_of(trip + 1);
      const Exprs scores = partial_scores(held[0]);
      assign(held[0], load_old(kKeys, next));
      add(now, scores, held[1]);
      assign(held[1], load_old(kValues, next));
    };
    k_.loop("trip", ceil_div(own_keys_, s_.keys), take_trip, Unroll::never);
  }

  Loaded variables(Loaded loaded) {
    for (Exprs& words : loaded) {
      for (Expr& word : words) word = k_.var("loaded", word);
    }
    return loaded;
  }

  void assign(const Loaded& variables, const Loaded& loaded) {
    for (std::size_t i = 0; i < variables.size(); ++i) {
      for (std::size_t j = 0; j < variables[i].size(); ++j)
        k_.assign(variables[i][j], loaded[i][j]);
    }
  }

  void start_rows() {
    const Value& queries = main_op_->inputs[0];
    for (Row& row : rows_) {
      for (int i = 0; i < s_.slice_of(p_.depth, p_); ++i) {
        const Expr query = operands_.element(queries, joined(row.at, Position{feature(i)}),
                                             has_feature(i, p_.depth));
        row.query.push_back(k_.let("query", cast(f32, query)));
      }
      row.state = {k_.var("peak", -FLT_MAX), k_.var("total", 0.0F)};
      for (int i = 0; i < s_.slice_of(p_.width, p_); ++i) row.state.push_back(k_.var("sum", 0.0F));
    }
  }

  /// Puts the new ones of `keys`, and their values, among those that are `held`, where they are 0.
  /// They have variables of their own at first, so that nothing waits for the loads of old ones.
  void compute_new(const Keys& keys, const std::array<Loaded, 2>& held) {
    if (appends_.empty()) return;
    const Values sources = reading_new_rows({main_op_->inputs[kKeys], main_op_->inputs[kValues]},
                                            appends_, task_.stored);
    const Dim& count = appends_.front().count();
    const int64_t most = count.is_constant() ? count.fixed() : kFewQueries;
    const Expr zero = integer_constant(u32, 0);
    for (int i = 0; i < s_.own_keys && int64_t{i} * s_.keys_side_by_side() < most; ++i) {
      const Loaded computed =
          variables({Exprs(held[0][i].size(), zero), Exprs(held[1][i].size(), zero)});
      k_.when(keys[i].is_new, [&] {
        assign(computed, {slice_of(kKeys, sources[0], keys[i].number, true),
                          slice_of(kValues, sources[1], keys[i].number, true)});
      });
      for (const int side : {0, 1}) {
        for (int j = 0; const Expr& word : held[side][i])
          k_.assign(word, word | computed[side][j++]);
      }
    }
  }

  /// Of element `i` of this invocation's slice. The slices' vectors are interleaved.
  Expr feature(int i) const {
    return (i / p_.run() * s_.slices + slices_.rank()) * p_.run() + i % p_.run();
  }

  /// Where it can be, the answer is one for a whole vector, so that its loads merge.
  Expr has_feature(int i, int64_t size) const {
    return size % p_.run() == 0 ? feature(i) / p_.run() < size / p_.run() : feature(i) < size;
  }

  /// The words of this invocation's slice of a `key` in `source`, which is like input `operand`.
  Exprs slice_of(int operand, const Value& source, const Expr& key, const Expr& guard) {
    const int64_t size = operand == kKeys ? p_.depth : p_.width;
    Exprs slice;
    for (int i = 0; i < s_.slice_of(size, p_); ++i) {
      const Position at = operand == kKeys ? Position{feature(i), key} : Position{key, feature(i)};
      const Expr e = operands_.element(source, joined(batch_, at), guard & has_feature(i, size));
      slice.push_back(p_.operands == f16 ? saturate_to_f16(e) : cast(f32, e));
    }
    return pack_words(slice);
  }

  Loaded load_old(int operand, const Keys& keys) {
    Loaded loaded;
    for (const Key& key : keys)
      loaded.push_back(slice_of(operand, main_op_->inputs[operand], key.number, key.is_old));
    return loaded;
  }

  Exprs unpacked(Exprs words) {
    for (Expr& word : words) word = k_.let("word", word);
    return unpack_words(words, p_.operands);
  }

  /// Over this invocation's slice, for each key and then each row.
  Exprs partial_scores(const Loaded& keys) {
    Exprs scores;
    for (const Exprs& words : keys) {
      const Exprs key = unpacked(words);
      for (const Row& row : rows_) {
        Expr score = row.query[0] * key[0];
        for (std::size_t i = 1; i < key.size(); ++i) score = score + row.query[i] * key[i];
        scores.push_back(k_.let("score", score));
      }
    }
    return scores;
  }

  Expr logit(const Row& row, const Key& key, const Expr& score) {
    // With no guard, what the mask reads for every key is loaded once.
    const Position at = joined(row.at, Position{0, min(key.number, keys_ - 1)});
    return Rewriter([&](const Expr& e, const Exprs&) {
      return e.same(attention_score()) ? score : Expr();
    })(operands_.body(main_op_, at));
  }

  /// One step of the running softmax of each row.
  void add(const Keys& keys, const Exprs& partial_scores, const Loaded& values) {
    const Exprs scores = slices_.reduce(Reduction::sum, partial_scores);
    std::vector<Exprs> weights;  // For each row, and then each key.
    for (int r = 0; const Row& row : rows_) {
      Exprs& own = weights.emplace_back();
      Expr peak = row.state[0];
      for (int i = 0; const Key& key : keys) {
        const Expr found = logit(row, key, scores[i++ * s_.rows + r]);
        own.push_back(k_.let("logit", select(key.is_real(), found, -FLT_MAX)));
        peak = max(peak, own.back());
      }
      rescale(row, k_.let("peak", peak));
      for (int i = 0; Expr& weight : own) {
        weight = k_.let("weight",
                        select(keys[i++].is_real(), relative_weight(weight, row.state[0]), 0.0F));
        row.state[1].set(row.state[1] + weight);
      }
      ++r;
    }
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const Exprs value = unpacked(values[i]);
      for (int r = 0; const Row& row : rows_) {
        for (int j = 0; const Var& sum : std::span(row.state).subspan(2))
          sum.set(sum + weights[r][i] * value[j++]);
        ++r;
      }
    }
  }

  void rescale(const Row& row, const Expr& peak) {
    const Expr factor = k_.let("factor", relative_weight(row.state[0], peak));
    row.state[0].set(peak);
    for (const Var& sum : std::span(row.state).subspan(1)) sum.set(sum * factor);
  }

  /// Merges the running softmaxes, within each subgroup and then through workgroup memory.
  void finish() {
    const int parts = s_.parts(k_.caps());
    // One more keeps the parts of a mean in different banks.
    const int vectors = s_.slices * s_.slice_of(p_.width, p_) / kColumns + 1;
    const Shared statistics = k_.shared("statistics", parts * s_.rows, 2);
    const Shared sums = k_.shared("sums", parts * s_.rows * vectors, kColumns);
    Partition subgroup(k_, s_.in_subgroup(k_.caps()), s_.slices);
    for (int r = 0; const Row& row : rows_) {
      if (subgroup.size() > 1)
        rescale(row, subgroup.reduce(Reduction::finite_max, {row.state[0]}).front());
      const Exprs own = subgroup.reduce(Reduction::sum, {row.state.begin() + 1, row.state.end()});
      const Expr line = r++ * parts + slices_.number() / subgroup.size();
      k_.when(subgroup.rank() == 0, [&] {
        k_.when(slices_.rank() == 0,
                [&] { k_.store(statistics, line, pack_words({row.state[0], own[0]})); });
        for (int i = 0; i + 1 < std::ssize(own); i += kColumns)
          k_.store(sums, line * vectors + feature(i) / kColumns,
                   pack_words(part(own, 1 + i, 1 + i + kColumns)));
      });
    }
    k_.barrier();

    const int runs = round_up(p_.width, kColumns) / kColumns;
    const auto floats = [&](Shared array, const Expr& index) {
      Exprs words = k_.load(array, index);
      for (Expr& word : words) word = bitcast(f32, word);
      return words;
    };
    const auto read = [&](const Expr& run, const Expr& part) {
      const Expr line = run / runs * parts + part;
      const Exprs pair = floats(statistics, line);
      return PartialMean{pair[0], pair[1], floats(sums, line * vectors + run % runs)};
    };
    const Merge merge{parts, s_.rows * runs, read, [&](const Expr& run, const PartialMean& mean) {
                        write(first_row_ + run / runs, run % runs * kColumns, mean);
                      }};
    const auto take_turn = [&](const Expr& turn) {
      merge.run(k_, turn * k_.invocations() + k_.local_id());
    };
    k_.loop("turn", ceil_div(merge.invocations(k_.caps()), k_.invocations()).expr(), take_turn,
            Unroll::never);
  }

  void write(const Expr& row, const Expr& column, const PartialMean& mean) {
    k_.when(row < row_count_.expr(), [&] {
      const Expr number = rows_before_ + assume_below(row, row_count_.expr());
      if (split_) return split_->write(k_, operands_, number, part_, column, mean);
      write_mean(operands_, task_, number, column, mean);
    });
  }

  const Task& task_;
  const Value& main_op_;
  const DecodeProblem& p_;
  const DecodeSchedule& s_;
  const std::optional<SplitMeans>& split_;
  std::vector<NewRows> appends_;  // All at the same keys.
  Expr keys_;
  int64_t sharing_;
  Dim row_count_;  // That share the same keys.
  Shape grid_;     // The batch, the tiles of rows, and the parts of the split.
  Kernel k_;
  Operands operands_;
  Partition slices_;

  Position batch_;    // That of the first of the heads that share this workgroup's keys.
  Expr rows_before_;  // Those heads', in the whole batch.
  Expr first_row_;    // Of this workgroup, among those heads' rows.
  Expr part_;         // Of the split.
  std::vector<Row> rows_;
  Expr first_key_;               // Of the old ones that this workgroup takes.
  Expr new_keys_;                // How many it takes. They all go to the last part of the split.
  Expr own_keys_;                // The same, with the old ones.
  bool skips_new_keys_ = false;  // They may lie among the old ones.
};

}  // namespace

DecodeProblem decode_problem(const Task& task) {
  const Value& attention = task.group.main_op;
  const int64_t sharing = sharing_heads(task);
  const Dim& queries = attention.dim(-2);
  const int64_t rows = sharing * (queries.is_constant() ? queries.fixed() : kTypicalQueries);
  const Dim batch = product(batch_of(attention, sharing));
  const bool has_few_rows = batch * rows <= kManyRows;
  const int64_t typical_batch =
      std::max<int64_t>((has_few_rows ? kTypicalFewRows : kTypicalManyRows) / rows, 2);
  const Dim& keys = attention->window[0];
  const int64_t typical_keys = !has_few_rows      ? kFewKeys
                               : keys <= kFewKeys ? kTypicalFewKeys
                                                  : kTypicalManyKeys;
  const bool halves =
      loads_f16(task, attention->inputs[1]) && loads_f16(task, attention->inputs[2]);
  return {.batch = batch.is_constant() ? batch.fixed() : typical_batch,
          .rows = rows,
          .keys = keys.is_constant() ? keys.fixed() : typical_keys,
          .depth = attention->inputs[0].dim(-1).fixed(),
          .width = attention.dim(-1).fixed(),
          .operands = halves ? f16 : f32};
}

Passes passes_of(const Task& task, const DecodeProblem& problem, const DecodeSchedule& schedule) {
  std::optional<SplitMeans> split;
  if (schedule.split > 1) split.emplace(task, schedule.split);
  Passes passes{Decode(task, problem, schedule, split).run()};
  if (split)
    passes.push_back(split->merging_pass(text("merge_keys {}: split={}", problem, schedule.split)));
  return passes;
}

}  // namespace tilewright

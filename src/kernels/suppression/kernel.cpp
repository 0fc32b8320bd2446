#include "kernels/suppression/kernel.h"

#include <algorithm>

#include "core/error.h"
#include "graph/ops/indexing/suppression.h"

namespace tilewright {
namespace {

constexpr int kMostInvocations = 256;

class SuppressionKernel {
 public:
  explicit SuppressionKernel(const Task& task)
      : node_(task.group.main_op),
        length_(static_cast<int>(node_.dim(1).fixed())),
        k_(Kernel::of_groups("suppression", task.caps, node_.dim(0),
                             std::min({length_, kMostInvocations, task.caps.max_invocations}))),
        operands_(k_, task),
        // One word's are read while the next one's are written.
        vetoes_(k_.shared("vetoes", 2 * kBitsInWord, 1)) {
    for (int first = 0; first < length_; first += k_.invocations()) {
      const Expr place = min(first + k_.local_id(), length_ - 1);
      own_.push_back(
          {place, first + k_.local_id() < length_,
           k_.var("alive", operands_.element(node_->inputs[0], {k_.group_id(), place}) != 0),
           k_.var("rivals", rivals_of(place, 0))});
    }
  }

  Pass run() {
    k_.loop("word", words(), [&](const Expr& word) { settle(word); }, Unroll::never);
    for (const Candidate& own : own_) {
      k_.when(own.exists, [&] {
        operands_.store_results(k_.group_id() * length_ + own.place, {cast(i32, own.alive)});
      });
    }
    return operands_.finish(text("suppression {}×{}", node_.dim(0), length_));
  }

 private:
  struct Candidate {
    Expr place;
    Expr exists;
    Var alive;
    Var rivals;  ///< In the present word.
  };

  int words() const { return length_ / kBitsInWord; }

  Expr rivals_of(const Expr& place, const Expr& word) {
    return operands_.element(node_->inputs[1], {k_.group_id(), word, place});
  }

  void settle(const Expr& word) {
    const Expr first = word % 2 * kBitsInWord;
    Exprs upcoming;  // They are loaded while this word is settled.
    for (const Candidate& own : own_) {
      upcoming.push_back(k_.let("upcoming", rivals_of(own.place, min(word + 1, words() - 1))));
      // A candidate that is out already is its own rival.
      k_.when(own.exists & (own.place / kBitsInWord == word), [&] {
        const Expr place = own.place % kBitsInWord;
        k_.store(vetoes_, first + place, {select(own.alive, own.rivals, bit(place))});
      });
    }
    k_.barrier();
    Expr kept = ~integer_constant(u32, 0);
    for (int i = 0; i < kBitsInWord; ++i)
      kept = select((k_.load(vetoes_, first + i).front() & kept) == 0, kept, kept & ~bit(i));
    kept = k_.let("kept", kept);
    for (std::size_t i = 0; i < own_.size(); ++i) {
      own_[i].alive.set(own_[i].alive & ((own_[i].rivals & kept) == 0));
      own_[i].rivals.set(upcoming[i]);
    }
  }

  const Value& node_;
  int length_;
  Kernel k_;
  Operands operands_;
  Shared vetoes_;
  std::vector<Candidate> own_;
};

}  // namespace

Pass suppression_pass(const Task& task) { return SuppressionKernel(task).run(); }

}  // namespace tilewright

#include "kernels/sort/bitonic.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/error.h"
#include "kernels/distribute.h"

namespace tilewright {
namespace {

constexpr int kHeldBits = 3;
constexpr int kHeld = 1 << kHeldBits;

/// A longer run would take one workgroup more time than it saves in merging.
constexpr int kLongestRun = 2048;

/// A number of wanted entries that changes is taken to be this, or else the whole run.
constexpr int kFewWanted = 256;

using Held = std::array<Exprs, kHeld>;

int bits_of(int64_t size) { return std::bit_width(static_cast<uint64_t>(size - 1)); }
Expr power_of_2(const Expr& bits) { return integer_constant(i32, 1) << bits; }

void order(Exprs& a, Exprs& b, const Expr& descending) {
  const Expr swaps = precedes(b, a) ^ descending;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Expr first = select(swaps, b[i], a[i]);
    b[i] = select(swaps, a[i], b[i]);
    a[i] = first;
  }
}

/// Sorts the `count` entries from `first` on, which are bitonic: they rise and then fall.
void sort_bitonic(Held& held, int first, int count, const Expr& descending) {
  for (int stride = count / 2; stride > 0; stride /= 2) {
    for (int i = first; i < first + count; ++i) {
      if ((i & stride) == 0) order(held[i], held[i + stride], descending);
    }
  }
}

/// Sorted pieces of the run rise and fall by turns, so each pair is bitonic. At each level the
/// pairs become the pieces. Once those would be longer than is wanted, only their lesser half is
/// kept, and they lie further and further apart.
class BitonicKernel {
 public:
  BitonicKernel(const Task& task, const Runs& runs)
      : keys_(task.group.main_op->inputs[0]),
        runs_(runs),
        span_(static_cast<int>(runs.span)),
        wanted_bits_(std::clamp(bits_of(most_wanted()), kHeldBits, bits_of(span_))),
        k_(Kernel::of_groups("sort", task.caps, keys_.dim(0) * runs.count, span_ / kHeld)),
        operands_(k_, task, runs.buffer),
        entries_(k_.shared("entries", span_, entry_words(keys_.dtype()))),
        local_(cast(i32, k_.local_id())) {}

  Pass run() {
    const Expr row = k_.group_id() / runs_.count.expr();
    const Expr run = k_.group_id() % runs_.count.expr();
    sort_first_pieces(row, run);
    k_.loop(
        "level", bits_of(span_) - kHeldBits,
        [&](const Expr& level) { merge_pairs(cast(i32, level) + (kHeldBits + 1)); }, Unroll::never);
    distribute(k_, runs_.length,
               [&](const Expr& i) { runs_.store(k_, operands_, row, run, i, load(cast(i32, i))); });
    return operands_.finish(text("sort {}×{}: runs={} first {}", keys_.dim(0), keys_.dim(1),
                                 runs_.count, runs_.length));
  }

 private:
  int64_t most_wanted() const {
    if (runs_.length.is_constant()) return runs_.length.fixed();
    return runs_.length <= kFewWanted ? kFewWanted : span_;
  }

  /// Keys past the end are the greatest that there can be.
  void sort_first_pieces(const Expr& row, const Expr& run) {
    Held held;
    for (int i = 0; i < kHeld; ++i) {
      const Expr position = run * span_ + i * k_.invocations() + k_.local_id();
      const Expr inside = position < keys_.dim(1).expr();
      const Expr key = operands_.element(keys_, {row, min(position, keys_.dim(1).expr() - 1)});
      held[i] = entry_of(select(inside, key, highest(keys_.dtype())), position);
    }
    for (int count = 2; count < kHeld; count *= 2) {
      for (int first = 0; first < kHeld; first += count)
        sort_bitonic(held, first, count, (first & count) != 0);
    }
    sort_bitonic(held, 0, kHeld, (local_ & 1) != 0);
    for (int i = 0; i < kHeld; ++i) store(local_ * kHeld + i, held[i]);
    k_.barrier();
  }

  /// Makes the pieces that each cover 2^`level` keys.
  void merge_pairs(const Expr& level) {
    const bool drops = wanted_bits_ < bits_of(span_);
    const Expr bits = k_.let("bits", drops ? min(level, wanted_bits_) : level);
    const Expr kept =
        drops ? integer_constant(i32, span_) >> (level - bits) : integer_constant(i32, span_);
    const auto place_of = [&](const Expr& i) {
      return drops ? (i >> bits << level) + (i & (power_of_2(bits) - 1)) : i;
    };
    if (drops) {
      k_.when(level > wanted_bits_, [&] {
        distribute(k_, span_ / 2, [&](const Expr& i) {
          k_.when(cast(i32, i) < kept,
                  [&] { keep_lesser(place_of(cast(i32, i)), power_of_2(level - 1)); });
        });
      });
      k_.barrier();
    }
    // The last round may repeat steps of the one before, which changes nothing.
    k_.loop(
        "round", ceil_div(cast(kIndex, bits), kHeldBits),
        [&](const Expr& round) {
          const Expr low = k_.let("low", max(bits - cast(i32, round + 1) * kHeldBits, 0));
          const Expr first =
              (local_ >> low << (low + kHeldBits)) + (local_ & (power_of_2(low) - 1));
          k_.when(drops ? local_ * kHeld < kept : Expr(true),
                  [&] { take_steps(place_of(first), low, (first >> bits & 1) != 0); });
          k_.barrier();
        },
        Unroll::never);
  }

  void keep_lesser(const Expr& place, const Expr& distance) {
    Exprs a = load(place);
    Exprs b = load(place + distance);
    order(a, b, false);
    store(place, a);
  }

  /// The steps of the network for three bits of an entry's place, from bit `low` up.
  void take_steps(const Expr& first, const Expr& low, const Expr& descending) {
    const auto place = [&](int i) { return first + (integer_constant(i32, i) << low); };
    Held held;
    for (int i = 0; i < kHeld; ++i) held[i] = load(place(i));
    sort_bitonic(held, 0, kHeld, descending);
    for (int i = 0; i < kHeld; ++i) store(place(i), held[i]);
  }

  /// Neighbouring invocations reach different banks of memory, whichever bits they hold.
  static Expr swizzled(const Expr& place) {
    return cast(kIndex, place ^ (place >> kHeldBits & 15));
  }
  Exprs load(const Expr& place) { return k_.load(entries_, swizzled(place)); }
  void store(const Expr& place, const Exprs& entry) { k_.store(entries_, swizzled(place), entry); }

  const Value& keys_;
  const Runs& runs_;
  int span_;
  int wanted_bits_;
  Kernel k_;
  Operands operands_;
  Shared entries_;
  Expr local_;
};

}  // namespace

int longest_run(DType key, const Capabilities& caps) {
  const int fitting = caps.shared_bytes / (4 * entry_words(key));
  return static_cast<int>(
      std::bit_floor<unsigned>(std::min({fitting, kHeld * caps.max_invocations, kLongestRun})));
}

Pass sort_runs(const Task& task, const Runs& runs) { return BitonicKernel(task, runs).run(); }

}  // namespace tilewright

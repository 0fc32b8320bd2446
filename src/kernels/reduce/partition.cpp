
#include "kernels/reduce/partition.h"

#include <algorithm>
#include <iterator>

#include "core/error.h"
#include "kernels/operands.h"

namespace tilewright {
namespace {

/// How many values an invocation reduces between two barriers.
constexpr int kFanIn = 16;

int words_in(DType dtype) { return bytes_of(dtype) == 8 ? 2 : 1; }

Exprs to_words(const Expr& value) {
  return words_in(value.dtype()) == 2 ? pack_words({value}) : Exprs{to_word(value)};
}

Expr from_words(DType dtype, std::span<const Expr> words) {
  return words_in(dtype) == 2 ? make(Op::join_words, dtype, {words[0], words[1]})
                              : from_word(dtype, words[0]);
}

}  // namespace

Exprs Partition::reduce(Reduction reduction, Exprs values) {
  for (Expr& value : values) value = k_.let("own", value);
  const DType dtype = values.front().dtype();
  const int span = size_ * stride_;
  int distance = stride_;
  for (; distance < std::min(span, k_.caps().subgroup_size); distance *= 2) {
    for (Expr& value : values) {
      Exprs other = to_words(value);
      for (Expr& word : other) word = k_.shuffle_xor(word, distance);
      value = k_.let("pair", tilewright::combine(reduction, value, from_words(dtype, other)));
    }
  }
  if (distance < span && !scratch_) {
    const int words = static_cast<int>(values.size()) * words_in(dtype);
    width_ = words > 2 ? 4 : words;
    scratch_ = k_.shared("partials", k_.invocations(), width_);
  }
  for (; distance < span; distance *= kFanIn) {
    const std::size_t at_once = width_ / words_in(dtype);
    ensure(at_once > 0, "a partition's first values are its widest");
    for (std::size_t first = 0; first < values.size(); first += at_once) {
      const auto some = std::span(values).subspan(first, std::min(at_once, values.size() - first));
      reduce_in_memory(reduction, some, distance, std::min(span / distance, kFanIn));
    }
  }
  return values;
}

Partition::Scanned Partition::scan(Reduction reduction, const Expr& value) {
  const DType dtype = value.dtype();
  if (!scratch_) {
    width_ = words_in(dtype);
    scratch_ = k_.shared("partials", k_.invocations(), width_);
  }
  const Expr identity = identity_of(reduction, dtype);
  const int span = size_ * stride_;
  Scanned found{identity, value};
  for (int distance = stride_; distance < span; distance *= kFanIn) {
    const int count = std::min(span / distance, kFanIn);
    const std::vector<Exprs> parts = exchange(to_words(found.all), distance, count);
    Expr before = identity;
    Expr all = from_words(dtype, parts[0]);
    for (int rank = 1; rank < count; ++rank) {
      before = select(k_.local_id() / distance % count == rank, all, before);
      all = combine(reduction, all, from_words(dtype, parts[rank]));
    }
    found = {k_.let("before", combine(reduction, before, found.before)), k_.let("all", all)};
    k_.barrier();
  }
  return found;
}

std::vector<Exprs> Partition::exchange(Exprs words, int distance, int count) {
  const Shared scratch = scratch_.value_or(Shared());
  words.resize(width_, integer_constant(u32, 0));
  k_.store(scratch, k_.local_id(), words);
  k_.barrier();
  const Expr first =
      k_.local_id() / (distance * count) * (distance * count) + k_.local_id() % distance;
  std::vector<Exprs> parts(count);
  for (int rank = 0; rank < count; ++rank) parts[rank] = k_.load(scratch, first + rank * distance);
  return parts;
}

void Partition::reduce_in_memory(Reduction reduction, std::span<Expr> values, int distance,
                                 int count) {
  const DType dtype = values.front().dtype();
  Exprs words;
  for (const Expr& value : values) std::ranges::copy(to_words(value), std::back_inserter(words));
  const std::vector<Exprs> parts = exchange(words, distance, count);
  for (int rank = 0; rank < count; ++rank) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Expr part = from_words(dtype, std::span(parts[rank]).subspan(i * words_in(dtype)));
      values[i] = rank == 0 ? part : tilewright::combine(reduction, values[i], part);
    }
  }
  for (Expr& value : values) value = k_.let("reduced", value);
  k_.barrier();
}

}  // namespace tilewright

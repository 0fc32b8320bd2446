// What the passes of a sort hand on to one another.
#pragma once

#include "kernels/operands.h"

namespace tilewright {

/// An entry is words that order as one unsigned number, the least significant first: a position and
/// then its key. No two entries are equal, so the sort is stable.
Exprs entry_of(const Expr& key, const Expr& position);
inline int entry_words(DType key) { return bytes_of(key) / 2; }
Expr precedes(const Exprs& a, const Exprs& b);

/// The rows of a sort, in sorted runs. Each has the first entries of `span` keys of its row.
struct Runs {
  /// `is_whole` says that one run covers a row. It is then the sort's result, and else in `buffer`.
  Runs(const Task& task, int64_t span, bool is_whole);

  /// Stores `entry` at `place` in `run` of `row`, if the run keeps that many.
  void store(Kernel& k, Operands& operands, const Expr& row, const Expr& run, const Expr& place,
             const Exprs& entry) const;

  /// The entry at `index` among all those of `row`.
  Exprs load(Operands& operands, const Expr& row, const Expr& index) const;

  int64_t span;
  Dim count;    ///< In a row.
  Dim length;   ///< Of each but the last, which may be shorter.
  Dim entries;  ///< In a row.
  Value buffer;
};

}  // namespace tilewright

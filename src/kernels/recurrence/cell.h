// The maps of a recurrence's body, inlined into a kernel that holds its state and its products.
#pragma once

#include <functional>
#include <unordered_map>

#include "graph/recurrent_rows.h"
#include "kernels/operands.h"

namespace tilewright {

/// It remembers the elements that it has made, so it serves one scope of the kernel.
class Cell {
 public:
  /// Where the kernel has what changes from step to step, for the row that it is working on.
  struct Sources {
    Expr step;
    std::function<Expr(int part, const Expr& column)> state;
    std::function<Expr(const Value& product, const Expr& column)> product;
  };

  Cell(const Recurrence& recurrence, Operands& operands, Sources sources)
      : recurrence_(recurrence), operands_(operands), sources_(std::move(sources)) {}

  /// An element of any value of the body.
  Expr element(const Value& value, const Position& position, const Expr& guard = true);

 private:
  Expr compute(const Value& value, const Position& position);

  const Recurrence& recurrence_;
  Operands& operands_;
  Sources sources_;
  std::unordered_map<Hash, Expr> elements_;
};

inline int length_of(const Value& row) { return static_cast<int>(row.dim(-1).fixed()); }

}  // namespace tilewright

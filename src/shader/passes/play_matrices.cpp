#include "shader/passes/play_matrices.h"

#include <functional>

#include "core/error.h"

namespace tilewright {
namespace {

using Kind = Statement::Kind;

/// One matrix, as one lane of its subgroup sees it. Offsets count its elements row by row.
class LaneView {
 public:
  LaneView(Kernel& k, const MatrixDeclaration& matrix, Shared array)
      : k_(k), matrix_(matrix), array_(array), lanes_(k.caps().subgroup_size) {
    ensure(size() % lanes_ == 0, "the lanes hold equal shares of a matrix");
  }

  DType dtype() const { return matrix_.dtype(); }
  int columns() const { return matrix_.columns(); }
  int size() const { return matrix_.rows() * columns(); }
  int per_word() const { return 4 / bytes_of(dtype()); }

  /// The offset of this lane's element `number`: as the target's layout says, for the matrices that
  /// it describes. The lanes take the elements of any other in turn.
  Expr own(const Expr& number) const {
    const Capabilities& caps = k_.caps();
    const bool is_b = matrix_.use == MatrixUse::b;
    const std::optional<MatrixLayout>& layout = is_b ? caps.b_layout : caps.matrix_layout;
    if (!layout || std::ssize(layout->elements) * lanes_ != size()) return number * lanes_ + lane();
    Expr offset = 0;
    for (int bit = 1; bit < size() / lanes_; bit *= 2)
      offset = offset + number / bit % 2 * layout->elements[bit];
    for (int bit = 1; const int step : layout->lane_bits) {
      offset = offset + lane() / bit % 2 * step;
      bit *= 2;
    }
    return is_b ? offset % matrix_.rows() * columns() + offset / matrix_.rows() : offset;
  }

  Expr get(const Expr& offset) const { return element_of(k_.load(array_, at(offset)).front(), 0); }

  void set(const Expr& offset, const Expr& element) const {
    k_.store(array_, at(offset), {bits_of(element)});
  }

  /// Sets each of this lane's elements to `element` of its offset.
  void fill(const std::function<Expr(const Expr& offset)>& element) const {
    const auto set_own = [&](const Expr& number) {
      const Expr offset = k_.let("offset", own(number), size());
      set(offset, element(offset));
    };
    k_.loop("own", size() / lanes_, set_own, Unroll::never);
  }

  void set_words(const Exprs& words) const {
    for (int i = 0; i < std::ssize(words) * per_word(); ++i)
      set(own(i), element_of(words[i / per_word()], i % per_word()));
  }

  void load(const Statement& s) const {
    const int width = k_.syntax().arrays[s.id].width;
    fill([&](const Expr& offset) {
      const Expr row = offset / columns(), column = offset % columns();
      const Expr line = s.column_major ? column : row, along = s.column_major ? row : column;
      const Expr word = along / per_word();
      const Exprs words = k_.load(Shared{s.id}, s.args[0] + line * s.args[1] + word / width);
      Expr chosen = words.front();
      for (int i = 1; i < width; ++i) chosen = select(word % width == i, words[i], chosen);
      return element_of(chosen, along % per_word());
    });
  }

  /// A vector has the elements of several lanes, so the lanes take whole vectors in turn.
  void store(const Statement& s) const {
    const int per_vector = k_.syntax().arrays[s.id].width * per_word();
    const int length = s.column_major ? matrix_.rows() : columns();
    ensure(length % per_vector == 0, "the lines of a matrix are whole vectors");
    const auto store_vector = [&](const Expr& first) {
      const Expr line = first / length, along = first % length;
      Exprs elements;
      for (int i = 0; i < per_vector; ++i)
        elements.push_back(get(s.column_major ? (along + i) * columns() + line : first + i));
      k_.store(Shared{s.id}, s.args[0] + line * s.args[1] + along / per_vector,
               pack_words(elements));
    };
    const auto take_turn = [&](const Expr& turn) {
      const Expr first = (turn * lanes_ + lane()) * per_vector;
      k_.when(first < size(), [&] { store_vector(first); });
    };
    k_.barrier();
    k_.loop("turn", ceil_div(Expr(size()), per_vector * lanes_), take_turn, Unroll::never);
    k_.barrier();
  }

  void multiply_add(const LaneView& a, const LaneView& b) const {
    fill([&](const Expr& offset) {
      const Var sum = k_.var("sum", get(offset));
      const auto add_term = [&](const Expr& depth) {
        const Expr left = a.get(offset / columns() * a.columns() + depth);
        const Expr right = b.get(depth * columns() + offset % columns());
        sum.set(sum + cast(dtype(), left) * cast(dtype(), right));
      };
      k_.loop("depth", a.columns(), add_term, Unroll::never);
      return Expr(sum);
    });
  }

 private:
  Expr lane() const { return k_.local_id() % lanes_; }
  Expr at(const Expr& offset) const { return k_.local_id() / lanes_ * size() + offset; }

  /// Element `part` of those that are packed in `word`.
  Expr element_of(const Expr& word, const Expr& part) const {
    return element_in(word, dtype(), part);
  }

  Kernel& k_;
  const MatrixDeclaration& matrix_;
  Shared array_;
  int lanes_;
};

}  // namespace

PlayedMatrices::PlayedMatrices(Kernel& k) : declared_(k.syntax().matrices) {
  const int subgroups = k.invocations() / k.caps().subgroup_size;
  for (const MatrixDeclaration& matrix : declared_)
    arrays_.push_back(k.shared(matrix.name, subgroups * matrix.rows() * matrix.columns(), 1));
}

Expr PlayedMatrices::word(Kernel& k, const Statement& s) const {
  const LaneView matrix(k, declared_[s.matrices[0]], arrays_[s.matrices[0]]);
  Exprs elements;
  for (int i = 0; i < matrix.per_word(); ++i)
    elements.push_back(matrix.get(matrix.own(s.id * matrix.per_word() + i)));
  return pack_words(elements).front();
}

void PlayedMatrices::play(Kernel& k, const Statement& s) const {
  const auto view = [&](int i) {
    return LaneView(k, declared_[s.matrices[i]], arrays_[s.matrices[i]]);
  };
  const LaneView matrix = view(0);
  switch (s.kind) {
    case Kind::matrix_zero:
      matrix.fill([&](const Expr&) { return constant(matrix.dtype(), 0); });
      break;
    case Kind::matrix_load:
    case Kind::matrix_reload: matrix.load(s); break;
    case Kind::matrix_store: matrix.store(s); break;
    case Kind::matrix_of_words: matrix.set_words(s.args); break;
    case Kind::matrix_multiply: matrix.multiply_add(view(1), view(2)); break;
    case Kind::matrix_scale:
      matrix.fill([&](const Expr& offset) { return matrix.get(offset) * view(1).get(offset); });
      break;
    default: ensure(false, "every matrix statement can be played");
  }
  // In a product, each lane reads elements of the operands that others have written.
  if (declared_[s.matrices[0]].use != MatrixUse::accumulator) k.barrier();
}

}  // namespace tilewright

// The kernel language. C++ `if` and `for` run while generating; `when` and `loop` run on the GPU.
// Expressions are pure, and statements belong to the Kernel.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/dim.h"
#include "core/expr.h"
#include "shader/syntax.h"
#include "target/capabilities.h"

namespace tilewright {

class Kernel;

/// A mutable variable. An expression that uses it sees the value that it has when the enclosing
/// statement runs.
class Var : public Expr {
 public:
  Var(Kernel& kernel, Expr cell) : Expr(std::move(cell)), kernel_(&kernel) {}
  void set(const Expr& value) const;

 private:
  Kernel* kernel_;
};

/// An array of vectors of 32-bit words in workgroup memory.
struct Shared {
  int id = 0;
};

/// A cooperative matrix, which the invocations of a subgroup hold between them.
struct Matrix {
  int id = 0;
};

/// Where a matrix lies in a Shared array, counted in its vectors.
struct MatrixPlace {
  Shared array;
  Expr offset;
  int stride = 0;
  bool column_major = false;
};

class Kernel {
 public:
  /// `count` independent invocations. It is the only kind of kernel that a fragment target runs,
  /// and there item `i` ends by storing texel `i` of the one buffer that it writes, or else stores
  /// nothing. Items past the count may clear theirs. A kernel whose items all store may give each a
  /// run of texels instead, up to Capabilities::max_render_targets.
  static Kernel of_items(std::string name, const Capabilities& caps, const Dim& count);

  /// `count` workgroups of `invocations` each.
  static Kernel of_groups(std::string name, const Capabilities& caps, const Dim& count,
                          int invocations);

  /// A kernel that was rewritten as a tree.
  Kernel(Syntax syntax, const Capabilities& caps) : caps_(&caps), syntax_(std::move(syntax)) {}

  const Capabilities& caps() const { return *caps_; }
  const Syntax& syntax() const { return syntax_; }
  int invocations() const { return syntax_.invocations; }

  const Expr& item() const { return syntax_.work_index; }
  const Expr& group_id() const { return syntax_.work_index; }

  /// Where the kernel uses subgroups, each is a run of consecutive local ids.
  const Expr& local_id() const { return syntax_.local_index; }

  /// Adds a binding. A kernel may read and write one buffer, but never the same elements of it.
  int add_buffer();

  /// Element `address` of a buffer of `dtype`, or 0 with nothing read where `guard` is false.
  /// Loads of neighbouring elements become one wide load when their alignment allows it.
  static Expr load(int buffer, DType dtype, const Expr& address, const Expr& guard = true);

  /// Stores 4, 8 or 16 bytes, or a multiple of 16, at an element `address` that is so aligned.
  void store(int buffer, const Expr& address, const Exprs& elements);

  /// Evaluates `value` here, and names it. The simplifier knows nothing of a named index except
  /// that it is below `bound`.
  Expr let(const std::string& name, const Expr& value, const Expr& bound = {});

  /// A size in [0, bound) that is passed as a uniform even if it is constant, as the count of items
  /// then is too. Kernels that differ only in these share a pipeline.
  Expr parameter(const std::string& name, const Dim& value, const Dim& bound);

  Var var(const std::string& name, const Expr& initial);
  void assign(const Expr& cell, const Expr& value);

  /// Runs `body` for each index in [0, count).
  void loop(const std::string& name, const Expr& count, const std::function<void(Expr)>& body,
            Unroll unroll = Unroll::driver);
  void when(const Expr& condition, const std::function<void()>& body);

  /// An array of `length` vectors of 1, 2 or 4 words.
  Shared shared(const std::string& name, int length, int width);
  Exprs load(Shared array, const Expr& index);  ///< The words of one vector.
  void store(Shared array, const Expr& index, const Exprs& words);

  /// Waits for the workgroup, or just the subgroup, and makes its Shared stores visible. All of the
  /// workgroup must reach either, as WGSL has only the first.
  void barrier();
  void subgroup_barrier();

  /// A 32-bit `value` as the invocation at `lane ^ mask` of the subgroup has it.
  Expr shuffle_xor(const Expr& value, int mask);

  Matrix zero_matrix(const std::string& name, const MatrixMultiply& multiply);
  Matrix load(const std::string& name, MatrixUse use, const MatrixMultiply& multiply,
              const MatrixPlace& place);
  void reload(Matrix matrix, const MatrixPlace& place);
  void store(Matrix matrix, const MatrixPlace& place);

  // This invocation's part of a matrix, with Capabilities::stable_matrix_layout. Elements narrower
  // than a word are packed.
  Exprs words_of(Matrix matrix);
  Matrix matrix_of(const std::string& name, MatrixUse use, const MatrixMultiply& multiply,
                   const Exprs& words);

  void multiply_add(Matrix sum, Matrix a, Matrix b);
  void scale(Matrix sum, Matrix factors);  ///< Element by element. See `can_scale_matrices`.

 private:
  Kernel(std::string name, const Capabilities& caps);

  Expr declare(Op op, const std::string& name, DType dtype, const Expr& bound = {});
  Matrix declare(const std::string& name, MatrixUse use, const MatrixMultiply& multiply);
  void emit(Statement statement) { syntax_.body.push_back(std::move(statement)); }
  void emit(Statement statement, const std::function<void()>& body);

  const Capabilities* caps_;
  Syntax syntax_;
};

/// The 32-bit words that hold `elements`, which must fill a whole number of them.
Exprs pack_words(const Exprs& elements);

/// The reverse, for elements of f16 or of 32 bits. Those of f16 are given as f32.
Exprs unpack_words(const Exprs& words, DType dtype);

/// The bits of an element of up to 32 bits, at the low end of a word.
Expr bits_of(const Expr& element);

/// Element number `part` of those that are packed in `word`.
Expr element_in(const Expr& word, DType dtype, const Expr& part);

}  // namespace tilewright

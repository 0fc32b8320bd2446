// A kernel as a tree: what Kernel builds, the passes rewrite and the printers spell.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/dim.h"
#include "core/expr.h"
#include "target/capabilities.h"

namespace tilewright {

/// `driver` leaves the choice to the driver.
enum class Unroll : std::uint8_t { driver, yes, never };

struct Statement {
  enum class Kind : std::uint8_t {
    let,           // Declares the constant `target` as args[0]. It has `width` words.
    parameter,     // The same, for a size that reaches the shader as a uniform even if constant.
    var,           // `target` starts as args[0].
    assign,        // `target` becomes args[0].
    loop,          // `body`, with `target` from 0 up to args[0].
    when,          // `body`, if args[0].
    store,         // The words args[1...] go to buffer `id`, at args[0].
    shared_load,   // `target` is the vector at args[0] of array `id`.
    shared_store,  // The words args[1...] become the vector at args[0] of array `id`.
    barrier,
    subgroup_barrier,
    matrix_zero,      // Declares matrices[0].
    matrix_load,      // Declares matrices[0], from array `id` at args[0] with stride args[1].
    matrix_reload,    // The same, into a matrix that is already declared.
    matrix_store,     // The reverse.
    matrix_multiply,  // matrices[0] += matrices[1] * matrices[2].
    matrix_scale,     // matrices[0] *= matrices[1], element by element.
    matrix_of_words,  // Declares matrices[0], whose elements in this invocation are the words args.
    matrix_word,      // `target` is word `id` of this invocation's elements of matrices[0].
  };

  Kind kind = Kind::let;
  Expr target = {};
  Exprs args = {};
  int id = 0;
  int width = 1;
  Unroll unroll = Unroll::driver;
  bool column_major = false;
  std::vector<int> matrices = {};
  std::vector<Statement> body = {};
};

using Block = std::vector<Statement>;

struct BufferDeclaration {
  bool written = false;
  int width = 4;  ///< It is an array of vectors of this many words.
};

struct SharedDeclaration {
  std::string name;
  int length = 0;
  int width = 1;
};

enum class MatrixUse : std::uint8_t { a, b, accumulator };

struct MatrixDeclaration {
  std::string name;
  MatrixUse use = MatrixUse::accumulator;
  MatrixMultiply multiply;  ///< The product that it takes part in.

  DType dtype() const {
    return use == MatrixUse::accumulator ? multiply.accumulator : multiply.operands;
  }
  int rows() const { return use == MatrixUse::b ? multiply.shape.k : multiply.shape.m; }
  int columns() const { return use == MatrixUse::a ? multiply.shape.k : multiply.shape.n; }
};

struct Syntax {
  std::string name;
  int invocations = 1;

  /// There are `count` items, or else workgroups; `work_index` is this one's. A printer defines it
  /// and `local_index`, and returns at once from any surplus.
  bool of_items = false;
  Expr count;
  Expr work_index;
  Expr local_index;

  /// If it is defined, a printer makes it a u32 that is 0, in a way that no driver can tell.
  Expr hidden_zero;

  bool subgroups = false;
  std::vector<BufferDeclaration> buffers;
  std::vector<SharedDeclaration> arrays;
  std::vector<MatrixDeclaration> matrices;
  Block body;

  int names = 0;  ///< How many variables and cells there are. Each has its number in its name.

  /// A new variable or cell.
  Expr declare(Op op, const std::string& hint, DType dtype, const Expr& bound = {});

  /// `hidden_zero`, which this declares at first.
  const Expr& use_hidden_zero();
};

/// Calls `visit` on each statement, outer before inner.
void for_each_statement(Block& block, const std::function<void(Statement&)>& visit);

/// Replaces the arguments of every statement.
void rewrite_arguments(Block& block, Rewriter::Rule rule);

/// Every statement's arguments.
Exprs all_arguments(const Block& block);

/// Whether any expression of `kernel` has that operation.
bool uses(const Syntax& kernel, Op op);

}  // namespace tilewright

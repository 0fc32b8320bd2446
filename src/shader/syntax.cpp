#include "shader/syntax.h"

#include "core/error.h"

namespace tilewright {

Expr Syntax::declare(Op op, const std::string& hint, DType dtype, const Expr& bound) {
  const int id = names++;
  return make_raw(
      {.op = op, .dtype = dtype, .id = id, .name = text("{}_{}", hint, id), .bound = bound});
}

const Expr& Syntax::use_hidden_zero() {
  if (!hidden_zero.defined()) hidden_zero = declare(Op::variable, "hidden_zero", u32);
  return hidden_zero;
}

void for_each_statement(Block& block, const std::function<void(Statement&)>& visit) {
  for (Statement& statement : block) {
    visit(statement);
    for_each_statement(statement.body, visit);
  }
}

void rewrite_arguments(Block& block, Rewriter::Rule rule) {
  Rewriter rewrite(std::move(rule));
  for_each_statement(block, [&](Statement& statement) {
    for (Expr& arg : statement.args) arg = rewrite(arg);
  });
}

Exprs all_arguments(const Block& block) {
  Exprs all;
  for (const Statement& statement : block) {
    all.insert(all.end(), statement.args.begin(), statement.args.end());
    for (Expr& inner : all_arguments(statement.body)) all.push_back(std::move(inner));
  }
  return all;
}

bool uses(const Syntax& kernel, Op op) {
  bool found = false;
  for_each_node(all_arguments(kernel.body), [&](const Expr& e) { found |= e.op() == op; });
  return found;
}

}  // namespace tilewright

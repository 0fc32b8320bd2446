#include <algorithm>
#include <utility>

#include "shader/passes.h"

namespace tilewright {
namespace {

using Kind = Statement::Kind;

void choose_widths(Syntax& kernel) {
  for_each_node(all_arguments(kernel.body), [&](const Expr& e) {
    if (e.op() != Op::load) return;
    int& width = kernel.buffers[e.id()].width;
    while (!(e.arg(1) % width).is_constant()) width /= 2;
  });
  for_each_statement(kernel.body, [&](const Statement& statement) {
    if (statement.kind != Kind::store) return;
    int& width = kernel.buffers[statement.id].width;
    width = std::min(width, static_cast<int>(statement.args.size()) - 1);
  });
}

Block widen_block(const Syntax& kernel, Block block, Rewriter& rewrite) {
  Block out;
  for (Statement& statement : block) {
    for (Expr& arg : statement.args) arg = rewrite(arg);
    statement.body = widen_block(kernel, std::move(statement.body), rewrite);
    if (statement.kind != Kind::store) {
      out.push_back(std::move(statement));
      continue;
    }
    const int width = kernel.buffers[statement.id].width;
    Expr address = statement.args[0] / width;
    for (auto word = statement.args.begin() + 1; word != statement.args.end(); word += width) {
      out.push_back({.kind = Kind::store, .args = {address}, .id = statement.id});
      out.back().args.insert(out.back().args.end(), word, word + width);
      address = address + 1;
    }
  }
  return out;
}

}  // namespace

void widen_accesses(Syntax& kernel) {
  choose_widths(kernel);
  Rewriter rewrite([&](const Expr& e, const Exprs& args) -> Expr {
    if (e.op() != Op::load) return {};
    const int width = kernel.buffers[e.id()].width;
    const Expr vector = make(Op::vector_load, u32, {args[0], args[1] / width}, e.id());
    return width == 1 ? vector : make(Op::component, u32, {vector}, (e.arg(1) % width).id());
  });
  kernel.body = widen_block(kernel, std::move(kernel.body), rewrite);
}

}  // namespace tilewright

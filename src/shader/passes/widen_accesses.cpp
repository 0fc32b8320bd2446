#include <algorithm>
#include <utility>

#include "core/error.h"
#include "shader/passes/passes.h"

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

/// A fragment stores all of its texels at once, one to each render target.
void choose_render_targets(Syntax& kernel, const Capabilities& caps) {
  for_each_statement(kernel.body, [&](const Statement& statement) {
    if (statement.kind != Kind::store) return;
    const int words = static_cast<int>(statement.args.size()) - 1;
    ensure(words % 4 == 0 && words / 4 <= caps.max_render_targets &&
               statement.args[0].same(kernel.work_index * words),
           "a fragment stores its own texels, whole");
    kernel.buffers[statement.id].width = words;
  });
}

Expr word_of(const Expr& vector, const Expr& part) {
  const auto word = [&](int i) { return make(Op::component, u32, {vector}, i); };
  if (part.is_constant()) return word(part.id());
  return select(part < 2, select(part < 1, word(0), word(1)), select(part < 3, word(2), word(3)));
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

void widen_accesses(Syntax& kernel, const Capabilities& caps) {
  caps.workgroups ? choose_widths(kernel) : choose_render_targets(kernel, caps);
  Rewriter rewrite([&](const Expr& e, const Exprs& args) -> Expr {
    if (e.op() != Op::load) return {};
    const int width = kernel.buffers[e.id()].width;
    const Expr vector = make(Op::vector_load, u32, {args[0], args[1] / width}, e.id());
    if (width == 1) return vector;
    const Expr part = e.arg(1) % width;
    return word_of(vector, part.is_constant() ? part : args[1] % width);
  });
  kernel.body = widen_block(kernel, std::move(kernel.body), rewrite);
}

}  // namespace tilewright

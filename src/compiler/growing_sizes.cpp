#include "compiler/growing_sizes.h"

#include <utility>

namespace tilewright {
namespace {

using Kind = Statement::Kind;

Expr uniform(int64_t number) { return make_raw({.op = Op::symbol, .id = number}); }

/// A lowered expression is spelled as it will be printed, so nothing here may be simplified.
Expr raw(Op op, DType dtype, Exprs args, int64_t id = 0) {
  return make_raw({.op = op, .dtype = dtype, .id = id, .args = std::move(args)});
}

}  // namespace

std::optional<Growth> Growth::of(const InPlaceCaches& caches, const Capabilities& caps) {
  if (!caps.workgroups || caches.empty()) return std::nullopt;
  Growth growth;
  for (const InPlaceCache& cache : caches) {
    const Value& added = cache.update.added;
    if (!added.dim(cache.update.axis).is_constant()) return std::nullopt;
    for_each_node(exprs(added.shape()), [&](const Expr& e) { growth.steady_.insert(e.hash()); });
  }
  return growth;
}

bool Growth::affects(const Syntax& kernel) const {
  Exprs roots = all_arguments(kernel.body);
  roots.push_back(kernel.count);
  std::erase_if(roots, [](const Expr& e) { return e.node().symbols == nullptr; });
  bool grows = false;
  for_each_node(
      roots, [&](const Expr& e) { grows |= e.op() == Op::symbol && !steady_.contains(e.hash()); });
  return grows;
}

Exprs read_uniforms_from_buffer(LoweredKernel& kernel) {
  Syntax& syntax = kernel.syntax;
  const int64_t binding = std::ssize(syntax.buffers);
  syntax.buffers.push_back({.width = 1});

  Block start;
  Exprs sizes;
  for (int64_t i = 0; i < std::ssize(kernel.uniforms); ++i) {
    const Expr word = syntax.declare(Op::variable, "word", u32);
    const Expr load =
        raw(Op::vector_load, u32, {true, raw(Op::add, kIndex, {uniform(0), i})}, binding);
    start.push_back({.kind = Kind::let, .target = word, .args = {load}});
    sizes.push_back(syntax.declare(Op::variable, "size", kIndex));
    start.push_back(
        {.kind = Kind::let, .target = sizes.back(), .args = {raw(Op::cast, kIndex, {word})}});
  }

  Rewriter rewrite([&](const Expr& e, const Exprs& args) {
    if (e.op() == Op::symbol) return sizes.at(e.id());
    return args.empty() ? e : raw(e.op(), e.dtype(), args, e.id());
  });
  for_each_statement(syntax.body, [&](Statement& statement) {
    for (Expr& argument : statement.args) argument = rewrite(argument);
  });
  // The printer's own test for a surplus comes before the loads, so this one takes its place.
  const Expr count = rewrite(std::exchange(syntax.count, INT32_MAX));
  start.push_back({.kind = Kind::when,
                   .args = {raw(Op::less, boolean, {syntax.work_index, count})},
                   .body = std::move(syntax.body)});
  syntax.body = std::move(start);
  return std::exchange(kernel.uniforms, Exprs{0});
}

}  // namespace tilewright

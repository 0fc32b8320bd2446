#include "shader/print/kernel_batch.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "core/parallel.h"

namespace tilewright {
namespace {

using HashExpr = std::function<Hash(const Expr&)>;

/// Visits statements in the order of `for_each_statement`.
Hash hash_of(const Block& block, const HashExpr& hash_expr) {
  Hash hash = block.size();
  for (const Statement& s : block) {
    for (const int part : {static_cast<int>(s.kind), s.id, s.width, static_cast<int>(s.unroll),
                           static_cast<int>(s.column_major)})
      hash = mix(hash, part);
    for (const Expr& arg : s.args) hash = mix(hash, hash_expr(arg));
    for (const int matrix : s.matrices) hash = mix(hash, matrix);
    if (s.target.defined()) hash = mix(hash, hash_expr(s.target));
    hash = mix(hash, hash_of(s.body, hash_expr));
  }
  return hash;
}

/// Of all but its count.
Hash hash_of(const Syntax& kernel, const HashExpr& hash_expr) {
  Hash hash = mix(hash_of(kernel.body, hash_expr), kernel.name);
  hash = mix(mix(mix(hash, kernel.invocations), kernel.of_items ? 1 : 0), kernel.buffers.size());
  for (const SharedDeclaration& array : kernel.arrays)
    hash = mix(mix(hash, array.length), array.width);
  for (const MatrixDeclaration& matrix : kernel.matrices)
    hash = mix(mix(hash, static_cast<Hash>(matrix.use)), static_cast<Hash>(matrix.dtype()));
  return hash;
}

bool varies(const Expr& e, Varying varying) {
  return e.is_constant() &&
         (e.dtype() == f32 || (e.dtype() == kIndex && varying == Varying::sizes));
}

/// Drivers divide by a literal in a way of their own. Every kernel that computes a tensor must get
/// the same value, so a divisor stays as it is.
bool keeps_divisor(const Expr& e) {
  return e.op() == Op::divide && e.dtype() == f32 && e.arg(1).is_constant();
}

int32_t uniform_bits(const Expr& literal) {
  return (literal.dtype() == f32 ? bitcast(i32, literal) : literal).id();
}

/// Hashes what is printed of `e`, which its bounds are not. It leaves out the varying literals, and
/// adds those to `literals` in the order in which `with_literals` meets them.
Hash outline_of(const Expr& e, Varying varying, std::vector<int32_t>& literals) {
  const Hash type = mix(static_cast<Hash>(e.op()), static_cast<Hash>(e.dtype()));
  if (varies(e, varying)) {
    literals.push_back(uniform_bits(e));
    return type;
  }
  Hash hash = mix(mix(type, e.node().id), e.node().name);
  if (keeps_divisor(e))
    return mix(mix(hash, outline_of(e.arg(0), varying, literals)), e.arg(1).hash());
  for (const Expr& arg : e.args()) hash = mix(hash, outline_of(arg, varying, literals));
  return hash;
}

Hash outline_of(const LoweredKernel& kernel, Varying varying, std::vector<int32_t>& literals) {
  const auto outline = [&](const Expr& e) { return outline_of(e, varying, literals); };
  const Syntax& syntax = kernel.syntax;
  const bool wraps = may_wrap(kernel.groups, kernel.caps);
  const Hash count = outline(syntax.count);
  // A shader that has no surplus invocations to stop does not mention its count.
  Hash hash = mix(hash_of(syntax, outline), wraps || syntax.of_items ? count : 0);
  for (const BufferDeclaration& buffer : syntax.buffers) hash = mix(hash, buffer.width);
  return mix(mix(hash, wraps ? 1 : 0), kernel.uniforms.size());
}

using Replace = std::function<Expr(const Expr& literal)>;

/// Lowered expressions are trees, so this meets a literal once for each time that it is printed.
Expr with_literals(const Expr& e, Varying varying, const Replace& replace) {
  if (varies(e, varying)) return replace(e);
  if (e.args().empty()) return e;
  Expr::Node node = e.node();
  for (Expr& arg : std::span(node.args).first(keeps_divisor(e) ? 1 : node.args.size()))
    arg = with_literals(arg, varying, replace);
  return make_raw(std::move(node));
}

void replace_literals(Syntax& kernel, Varying varying, const Replace& replace) {
  kernel.count = with_literals(kernel.count, varying, replace);
  for_each_statement(kernel.body, [&](Statement& statement) {
    for (Expr& arg : statement.args) arg = with_literals(arg, varying, replace);
  });
}

Expr uniform_in_place_of(const Expr& literal, int64_t number) {
  const Expr uniform = make_raw({.op = Op::symbol, .id = number});
  if (literal.dtype() == kIndex) return uniform;
  return make_raw({.op = Op::bitcast, .dtype = f32, .args = {uniform}});
}

}  // namespace

std::size_t KernelBatch::add(const Kernel& kernel, Varying varying) {
  const Hash whole = mix(hash_of(kernel.syntax(), &Expr::hash), kernel.syntax().count.hash());
  const Hash key = mix(whole, static_cast<Hash>(varying));
  std::unique_lock lock(mutex_);
  if (const auto found = places_.find(key); found != places_.end()) return found->second;
  lock.unlock();

  Entry entry{lower(kernel, varying == Varying::sizes), varying};
  entry.outline = outline_of(entry.kernel, varying, entry.literals);

  lock.lock();
  const auto [place, is_new] = places_.emplace(key, entries_.size());
  if (is_new) entries_.push_back(std::move(entry));
  return place->second;
}

void KernelBatch::share_shader(const std::vector<Entry*>& alike) {
  // Literals that are equal to each other in every kernel take one uniform.
  std::vector<std::vector<int32_t>> uniforms;  // Each has a value for each kernel.
  std::vector<std::optional<int64_t>> uniform_of_literal;
  for (std::size_t i = 0; i < alike[0]->literals.size(); ++i) {
    std::vector<int32_t> values(alike.size());
    std::ranges::transform(alike, values.begin(),
                           [&](const Entry* entry) { return entry->literals[i]; });
    auto& uniform = uniform_of_literal.emplace_back();
    if (std::ranges::min(values) == std::ranges::max(values)) continue;
    uniform = std::ranges::find(uniforms, values) - uniforms.begin();
    if (uniform == std::ssize(uniforms)) uniforms.push_back(std::move(values));
  }
  const int64_t first = std::ssize(alike[0]->kernel.uniforms);
  if (uniforms.empty() || first + std::ssize(uniforms) > kMaxUniforms) return;

  for (std::size_t member = 0; member < alike.size(); ++member) {
    LoweredKernel& kernel = alike[member]->kernel;
    auto next = uniform_of_literal.begin();
    replace_literals(kernel.syntax, alike[member]->varying, [&](const Expr& literal) {
      const std::optional<int64_t> uniform = *next++;
      return uniform ? uniform_in_place_of(literal, first + *uniform) : literal;
    });
    for (const std::vector<int32_t>& values : uniforms)
      kernel.uniforms.emplace_back(values[member]);
  }
}

std::vector<PrintedKernel> KernelBatch::print() && {
  std::map<std::pair<Hash, std::size_t>, std::vector<Entry*>> by_outline;
  for (Entry& entry : entries_)
    by_outline[{entry.outline, entry.literals.size()}].push_back(&entry);
  for (const auto& [outline, alike] : by_outline) share_shader(alike);
  std::vector<PrintedKernel> printed(entries_.size());
  in_parallel(entries_.size(),
              [&](std::size_t i) { printed[i] = tilewright::print(entries_[i].kernel); });
  return printed;
}

}  // namespace tilewright

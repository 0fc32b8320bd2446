#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "shader/passes/passes.h"

namespace tilewright {
namespace {

/// Hashes expressions without their sizes.
class Outlines {
 public:
  Hash operator()(const Expr& e) {
    if (e.node().uniform) return e.is_constant() ? 0 : 1;
    if (const auto found = known_.find(e.hash()); found != known_.end()) return found->second;
    Hash hash = mix(static_cast<Hash>(e.op()), e.node().id);
    for (const Expr& arg : e.args()) hash = mix(hash, (*this)(arg));
    return known_[e.hash()] = hash;
  }

 private:
  std::unordered_map<Hash, Hash> known_;
};

}  // namespace

void order_terms(Syntax& kernel) {
  Outlines outline;
  // What changes least often stays first, so that a driver can hoist it out of a loop.
  const auto rank = [&](const Expr& e) {
    return std::tuple(e.is_constant(), e.node().latest, outline(e));
  };
  rewrite_arguments(kernel.body, [&](const Expr& e, const Exprs& args) {
    if (e.node().uniform || args.empty()) return e;
    Expr::Node node{.op = e.op(), .dtype = e.dtype(), .id = e.node().id, .args = args};
    if (e.dtype() == kIndex && (e.op() == Op::add || e.op() == Op::multiply))
      std::ranges::stable_sort(node.args, {}, rank);
    return make_raw(std::move(node));
  });
}

}  // namespace tilewright

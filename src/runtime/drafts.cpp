#include "runtime/drafts.h"

#include <mutex>

#include "core/error.h"
#include "core/parallel.h"
#include "runtime/large_buffers.h"
#include "shader/print.h"

namespace tilewright {
namespace {

/// Only products reuse what they read. The other kernels wait for memory, this many times as long
/// for an element as a multiply-add takes.
constexpr int64_t kWorkOfElement = 32;

/// Cooperative matrices multiply at least this many times as fast.
constexpr int64_t kMatrixGain = 4;

Dim work_of(const Group& group) {
  const Value& anchor = group.anchor;
  if (!anchor) return product(group.rows ? group.rows->shape : group.root.shape()) * kWorkOfElement;
  const bool folds = anchor->primitive == Primitive::reduce;
  return anchor.size() * (folds ? kWorkOfElement : 1) *
         (anchor->body.defined() ? product(anchor->window) : anchor->inputs[0].dim(-1));
}

Draft draft_pass(const Pass& pass, const Group& group, const Capabilities& caps,
                 PrintCache& printer) {
  const Dim work = work_of(group) / (pass.kernel.syntax().matrices.empty() ? 1 : kMatrixGain);
  Draft draft;
  std::vector<int> counts;
  for (const auto& [value, dtype] : pass.buffers) {
    draft.buffers.push_back(slot_for(value, dtype, caps));
    counts.push_back(piece_count(Dim(draft.buffers.back().bytes), caps));
  }
  for (PiecedKernel& part : in_pieces(pass.kernel, counts, piece_bytes(caps))) {
    if (std::ssize(part.bindings) > caps.max_bindings) {
      fail(ErrorKind::unsupported,
           "it needs {} buffers of up to {} at once, and this device allows {}",
           part.bindings.size(), Bytes{piece_bytes(caps)}, caps.max_bindings);
    }
    PrintedKernel printed = printer.print(part.kernel);
    draft.dispatches.emplace_back(std::move(printed.shader),
                                  Step{.bindings = std::move(part.bindings),
                                       .uniforms = std::move(printed.uniforms),
                                       .count = printed.groups,
                                       .work = work.expr(),
                                       .nodes = group.nodes,
                                       .description = pass.description});
  }
  return draft;
}

}  // namespace

std::vector<std::vector<Draft>> draft_groups(const PlanContext& context, const Fusion& fusion,
                                             const std::vector<const Group*>& groups) {
  std::mutex choosing;
  const ChooseSchedule choose = [&](const Problem& problem) {
    const std::scoped_lock lock(choosing);
    return context.choose(problem);
  };
  PrintCache printer;
  std::vector<std::vector<Draft>> drafts(groups.size());
  in_parallel(groups.size(), [&](std::size_t i) {
    const Group& group = *groups[i];
    try {
      for (const Pass& pass : generate_passes({group, fusion.stored, context.caps}, choose))
        drafts[i].push_back(draft_pass(pass, group, context.caps, printer));
    } catch (const Error& error) {
      if (!group.root->origin || error.kind() == ErrorKind::out_of_memory) throw;
      fail(error.kind(), "{}: {}", group.root->origin->description, error.what());
    }
  });
  return drafts;
}

}  // namespace tilewright

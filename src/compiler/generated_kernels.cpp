#include "compiler/generated_kernels.h"

#include <mutex>

#include "compiler/growing_sizes.h"
#include "core/error.h"
#include "core/parallel.h"
#include "graph/recurrent_rows.h"
#include "kernels/generate.h"
#include "shader/print/kernel_batch.h"
#include "target/bindings.h"

namespace tilewright {
namespace {

/// Kernels other than matrix products are bound by memory. One of their elements takes about as
/// long as this many multiply-adds.
constexpr int64_t kWorkOfElement = 32;

/// Cooperative matrices multiply at least this many times as fast.
constexpr int64_t kMatrixGain = 4;

/// For one step of a recurrence in workgroups.
constexpr int64_t kWorkOfStep = 1 << 22;

/// For the many passes of a sorted key, or of a transformed point, through workgroup memory.
constexpr int64_t kWorkOfExchanges = 16 * kWorkOfElement;

/// See Step::work.
Dim work_of(const Group& group) {
  const Value& main_op = group.main_op;
  if (!main_op)
    return product(group.rows ? group.rows->shape : group.root.shape()) * kWorkOfElement;
  switch (main_op->primitive) {
    // A row's steps follow one another, so they take as long as a device full of rows would.
    case Primitive::recurrence: return main_op->window[0] * kWorkOfStep;
    case Primitive::recurrence_step:
      return max(product(Recurrence(main_op).rows()) * Recurrence(main_op).weights(), kWorkOfStep);
    case Primitive::suppression: return main_op->inputs[1].size() * kWorkOfExchanges;
    case Primitive::scan:
    case Primitive::segments: return (main_op.size() + main_op->inputs[0].size()) * kWorkOfElement;
    case Primitive::sort:
    case Primitive::fourier: return main_op->inputs[0].size() * kWorkOfExchanges;
    default: break;
  }
  const bool reductions = main_op->primitive == Primitive::reduce;
  return main_op.size() * (reductions ? kWorkOfElement : 1) * (group.sibling ? 2 : 1) *
         (main_op->body.defined() ? product(main_op->window) : main_op->inputs[0].dim(-1));
}

/// How many chunks hold `bytes`, with a guard that it stays so.
int chunk_count(const Dim& bytes, const Capabilities& caps) {
  int count = 1;
  while (bytes > count * chunk_bytes(caps)) ++count;
  return count;
}

/// A kernel that runs once has time to spare. One whose count changes has uniforms already, and if
/// memory bounds it, a few more cost nothing. They would slow a product or a convolution.
Varying what_may_vary(const Pass& pass, const Group& group) {
  if (pass.buffers.front().value->is_constant) return Varying::sizes;
  const Syntax& kernel = pass.kernel.syntax();
  const bool streams =
      !group.main_op || (group.main_op->primitive == Primitive::reduce && !kernel.of_items);
  return streams && !kernel.count.is_constant() ? Varying::sizes : Varying::floats;
}

void set_shader(std::pair<Shader, Step>& dispatch, const PrintedKernel& printed) {
  dispatch.first = printed.shader;
  dispatch.second.uniforms = printed.uniforms;
  dispatch.second.count = printed.groups;
}

/// Unless it has growing sizes, its dispatches lack their shaders, whose places in `batch` are
/// appended to `places`.
GeneratedKernel generate_kernel(const Pass& pass, const Group& group, const Capabilities& caps,
                                const std::optional<Growth>& growth, KernelBatch& batch,
                                std::vector<std::size_t>& places) {
  const Dim work = work_of(group) / (pass.kernel.syntax().matrices.empty() ? 1 : kMatrixGain);
  GeneratedKernel generated;
  std::vector<int> counts;
  for (const auto& [value, dtype] : pass.buffers) {
    generated.buffers.push_back({value, slot_for(value, dtype, caps)});
    counts.push_back(chunk_count(Dim(generated.buffers.back().slot.bytes), caps));
  }
  for (ChunkedKernel& part : in_chunks(pass.kernel, counts, chunk_bytes(caps))) {
    if (std::ssize(part.bindings) > caps.max_bindings) {
      fail(ErrorKind::unsupported,
           "it needs {} buffers of up to {} at once, and this device allows {}",
           part.bindings.size(), Bytes{chunk_bytes(caps)}, caps.max_bindings);
    }
    std::optional<LoweredKernel> growing;
    if (growth && std::ssize(part.bindings) < caps.max_bindings &&
        growth->affects(part.kernel.syntax()))
      growing = lower(part.kernel);
    // Lowering drops a size that only bounds an index.
    if (growing && growing->uniforms.empty()) growing.reset();
    generated.dispatches.emplace_back(Shader(), Step{.bindings = std::move(part.bindings),
                                                     .allows_surplus = growing.has_value(),
                                                     .work = work.expr(),
                                                     .nodes = group.nodes,
                                                     .description = pass.description,
                                                     .tuning_key = pass.tuning_key,
                                                     .effort = effort_of(part.kernel.syntax())});
    if (growing) {
      generated.growing_sizes = read_uniforms_from_buffer(*growing);
      set_shader(generated.dispatches.back(), print(*growing));
    } else {
      places.push_back(batch.add(part.kernel, what_may_vary(pass, group)));
    }
  }
  return generated;
}

void add_shaders(std::vector<GeneratedKernel>& kernels, const std::vector<std::size_t>& places,
                 const std::vector<PrintedKernel>& printed) {
  auto place = places.begin();
  for (GeneratedKernel& kernel : kernels) {
    for (auto& dispatch : kernel.dispatches) {
      if (!dispatch.second.allows_surplus) set_shader(dispatch, printed[*place++]);
    }
  }
}

}  // namespace

std::vector<std::vector<GeneratedKernel>> generate_groups(const PlanContext& context,
                                                          const Fusion& fusion,
                                                          const std::vector<const Group*>& groups) {
  std::mutex choosing;
  const ChooseSchedule choose = [&](const Problem& problem) {
    const std::scoped_lock lock(choosing);
    return context.choose(problem);
  };
  const std::optional<Growth> growth = Growth::of(context.caches, context.target.caps);
  KernelBatch batch;
  std::vector<std::vector<std::size_t>> places(groups.size());
  std::vector<std::vector<GeneratedKernel>> kernels(groups.size());
  in_parallel(groups.size(), [&](std::size_t i) {
    const Group& group = *groups[i];
    try {
      for (Pass& pass : generate_passes({group, fusion.stored, context.target}, choose)) {
        bind_to_storage(pass, context.caches);
        kernels[i].push_back(
            generate_kernel(pass, group, context.target.caps, growth, batch, places[i]));
      }
    } catch (const Error& error) {
      if (!group.root->origin || error.kind() == ErrorKind::out_of_memory) throw;
      fail(error.kind(), "{}: {}", group.root->origin->description, error.what());
    }
  });
  const std::vector<PrintedKernel> printed = std::move(batch).print();
  for (std::size_t i = 0; i < groups.size(); ++i) add_shaders(kernels[i], places[i], printed);
  return kernels;
}

}  // namespace tilewright

#include "graph/fusion/few_rows.h"

#include <algorithm>

#include "graph/fusion/materialization.h"
#include "graph/ops/movement.h"

namespace tilewright {
namespace {

/// For each element. It is enough for a layer normalisation with its scale and bias.
constexpr double kMostPrologueWork = 32;

/// The vertex that `operand` is a plain reshape of, or else itself.
int before_reshape(const std::vector<Vertex>& graph, int operand) {
  const Vertex& v = graph[operand];
  if (!v.view) return operand;
  const Value& source = graph[v.inputs[0]].value;
  const bool reshapes = source.size().expr().same(v.value.size().expr()) &&
                        reshape(source, v.value.shape()).hash() == v.value.hash();
  return reshapes ? v.inputs[0] : operand;
}

bool is_reduced_along_last_axis(const Rows& rows) {
  return std::ranges::count(rows.reduced, true) == 1 && rows.reduced.back();
}

}  // namespace

bool has_few_rows(const std::vector<Vertex>& graph, int vertex, const Capabilities& caps,
                  const FusionOptions& options) {
  const Vertex& v = graph[vertex];
  if (!options.around_vectors || !caps.workgroups || !v.is(Primitive::contraction)) return false;
  const DType dtype = v.value.dtype();
  const Vertex& weights = graph[v.inputs[1]];
  if (v.value.rank() != 2 || (dtype != f32 && dtype != f16) || v.value->is_constant ||
      !weights.value->is_constant || !v.value.dim(0).is_constant() || v.value.dim(0) > kFewRows)
    return false;
  if (v.value->origin && options.f32_nodes.contains(v.value->origin->name)) return false;
  // Weights that are packed for cooperative matrices have no other copy.
  const bool suits_matrices = caps.stable_matrix_layout && (dtype == f16 || options.half);
  return !suits_matrices || !worth_folding(weights);
}

std::set<int> find_prologue(const std::vector<Vertex>& graph, int operand,
                            const std::vector<std::optional<Rows>>& rows) {
  const int last = before_reshape(graph, operand);
  const std::optional<Rows>& own = rows[last];
  const Dim length = graph[operand].value.dim(-1);
  if (!own || !is_reduced_along_last_axis(*own) || !length.is_constant() ||
      !same_shape(own->shape, graph[last].value.shape()) ||
      !own->length().expr().same(length.expr()))
    return {};

  std::set<int> members{operand, last};
  double work = 0;
  for (std::vector<int> pending{last}; !pending.empty();) {
    const Vertex& v = graph[pending.back()];
    pending.pop_back();
    if (same_shape(v.value.shape(), own->shape)) work += v.work;
    for (const Expr& read : v.reads) {
      const int input = v.inputs[read.id()];
      const std::optional<Rows>& theirs = rows[input];
      if (!theirs) {
        // The squares that a reduction sums are not worth storing, however many products repeat it.
        const Vertex& terms = graph[input];
        if (v.rows && terms.is(Primitive::map) && terms.users.size() == 1 &&
            terms.inputs.size() == 1 && !rows[terms.inputs[0]])
          members.insert(input);
        continue;
      }
      if (!same_shape(theirs->shape, own->shape) || theirs->reduced != own->reduced ||
          graph[input].value->is_constant || !(v.rows || is_elementwise(v.value, read)))
        return {};
      if (members.insert(input).second) pending.push_back(input);
    }
  }
  const auto is_private = [&](int member) {
    return member == operand || std::ranges::all_of(graph[member].users, [&](int user) {
             return members.contains(user);
           });
  };
  return work <= kMostPrologueWork && std::ranges::all_of(members, is_private) ? members
                                                                               : std::set<int>();
}

}  // namespace tilewright

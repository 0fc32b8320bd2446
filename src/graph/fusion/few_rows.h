// A product of a few rows by weights, as each token of a decoder has, is so short that a dispatch
// before it costs as much as it does. So its kernel takes on more than other products' do.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "graph/fusion/fusion.h"

namespace tilewright {

inline constexpr int kFewRows = 4;

/// Whether the vertex is such a product, and may have a prologue and a sibling.
bool has_few_rows(const std::vector<Vertex>& graph, int vertex, const Capabilities& caps,
                  const FusionOptions& options);

/// The vertices that normalise the rows of `operand`, if nothing else needs them and each workgroup
/// can afford to repeat them. `rows` has the reduction of rows that each vertex follows from.
std::set<int> find_prologue(const std::vector<Vertex>& graph, int operand,
                            const std::vector<std::optional<Rows>>& rows);

}  // namespace tilewright

// Finding the epilogue of a contraction or a reduce: the maps that can be applied to its results
// while they are still in registers.
#pragma once

#include <functional>
#include <map>

#include "graph/fusion/dataflow.h"

namespace tilewright {

/// Maps that each turn one element of the main operation into one of their own. Only the last is
/// read from outside. Each has the Order in which its elements lie at the same addresses as the
/// main operation's. They are keyed by vertex, and the main operation is the first.
using Epilogue = std::map<int, Order>;

/// The longest epilogue of `main_ops` that has only `allowed` maps, and does not end in a view or a
/// decoding that its readers could as well apply themselves. If there are several main operations,
/// of one shape, it has maps only if they all lead to its last.
Epilogue find_epilogue(const std::vector<Vertex>& graph, const std::vector<int>& main_ops,
                       const std::function<bool(int vertex, const Order& order)>& allowed);

}  // namespace tilewright

// Sharing independent work among the host's cores.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace tilewright {

/// Calls `work` for each index below `count`, starting them in order. If any throws, no more start,
/// and the error of the lowest index is thrown once all have stopped.
void in_parallel(std::size_t count, const std::function<void(std::size_t index)>& work);

/// One core copies more slowly than a GPU's bus does, so several share a long copy.
void copy_bytes(std::span<const std::byte> from, std::byte* to);

}  // namespace tilewright

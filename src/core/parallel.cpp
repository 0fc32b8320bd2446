#include "core/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <thread>
#include <vector>

namespace tilewright {

void in_parallel(std::size_t count, const std::function<void(std::size_t index)>& work) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  const auto worker = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        errors[index] = std::current_exception();
        next = count;
      }
    }
  };
  // A build without threads, as the browser's is, has one core.
  static const std::size_t kCores = std::thread::hardware_concurrency();
  std::vector<std::future<void>> others;
  // If no thread can be started, std::async defers the call, and the other workers do its share.
  while (others.size() + 1 < std::min(kCores, count)) others.push_back(std::async(worker));
  worker();
  others.clear();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void copy_bytes(std::span<const std::byte> from, std::byte* to) {
  constexpr std::size_t kLeastShare = 2 << 20;
  constexpr std::size_t kMostShares = 12;
  const std::size_t shares = std::min(from.size() / kLeastShare, kMostShares);
  const auto copy = [&](std::size_t first, std::size_t end) {
    std::ranges::copy(from.subspan(first, end - first), to + first);
  };
  if (shares < 2) return copy(0, from.size());
  const std::size_t share = from.size() / shares + 1;
  in_parallel(shares,
              [&](std::size_t i) { copy(i * share, std::min((i + 1) * share, from.size())); });
}

}  // namespace tilewright

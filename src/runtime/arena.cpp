#include "runtime/arena.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

namespace tilewright {
namespace {

/// A buffer of which each temporary has a part.
class Divided {
 public:
  /// The offset of a free part, unless that would take the buffer past `most` bytes.
  std::optional<int64_t> take(int64_t bytes, int64_t most) {
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->second >= bytes && (best == gaps_.end() || gap->second < best->second)) best = gap;
    }
    if (best == gaps_.end()) {
      const bool ends_in_gap =
          !gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == end_;
      const int64_t start = ends_in_gap ? gaps_.rbegin()->first : end_;
      if (start > 0 && start + bytes > most) return std::nullopt;
      best = gaps_.try_emplace(start, 0).first;
      end_ = start + bytes;
    }
    const auto [offset, length] = *best;
    gaps_.erase(best);
    if (length > bytes) gaps_[offset + bytes] = length - bytes;
    return offset;
  }

  void give_back(int64_t offset, int64_t bytes) {
    const auto gap = gaps_.emplace(offset, bytes).first;
    const auto absorb_next = [&](auto first) {
      const auto second = std::next(first);
      if (second == gaps_.end() || first->first + first->second != second->first) return;
      first->second += second->second;
      gaps_.erase(second);
    };
    absorb_next(gap);
    if (gap != gaps_.begin()) absorb_next(std::prev(gap));
  }

  int64_t end() const { return end_; }

 private:
  int64_t end_ = 0;
  std::map<int64_t, int64_t> gaps_;  // Lengths, by offset.
};

/// Parts of as few buffers as the device's limit on their length allows.
class Parts {
 public:
  Parts(std::vector<int64_t>& buffers, const Capabilities& caps)
      : buffers_(buffers),
        alignment_(std::max(caps.offset_alignment, 256)),
        most_(caps.max_buffer_bytes / 8 * 7) {}  // A pool leaves room to grow.

  Place take(int64_t bytes) {
    for (std::size_t i = 0;; ++i) {
      if (i == divided_.size()) divided_.emplace_back();
      const std::optional<int64_t> offset = divided_[i].take(aligned(bytes, alignment_), most_);
      if (!offset) continue;
      buffers_.resize(divided_.size());
      buffers_[i] = divided_[i].end();
      return {static_cast<int>(i), *offset};
    }
  }

  void give_back(Place place, int64_t bytes) {
    divided_[place.buffer].give_back(place.offset, aligned(bytes, alignment_));
  }

 private:
  std::vector<int64_t>& buffers_;
  int alignment_;
  int64_t most_;
  std::vector<Divided> divided_;
};

/// Whole buffers, each of which holds one temporary at a time.
class Wholes {
 public:
  explicit Wholes(std::vector<int64_t>& buffers) : buffers_(buffers) {}

  Place take(int64_t bytes) {
    if (idle_.empty()) {
      idle_.emplace(0, static_cast<int>(buffers_.size()));
      buffers_.push_back(0);
    }
    const auto fitting = idle_.lower_bound(bytes);
    const int buffer =
        idle_.extract(fitting == idle_.end() ? std::prev(fitting) : fitting).mapped();
    buffers_[buffer] = std::max(buffers_[buffer], bytes);
    return {buffer, 0};
  }

  void give_back(Place place, int64_t /*bytes*/) {
    idle_.emplace(buffers_[place.buffer], place.buffer);
  }

 private:
  std::vector<int64_t>& buffers_;
  std::multimap<int64_t, int> idle_;  // By length.
};

template <class Memory>
std::vector<Place> sweep(const std::vector<Slot>& slots, const std::vector<int64_t>& bytes,
                         Memory memory) {
  // In each epoch, the largest is placed first and nothing is given back until all are.
  std::vector<std::tuple<int, bool, int64_t, int>> events;
  for (int i = 0; i < std::ssize(slots); ++i) {
    if (slots[i].kind != Slot::Kind::temporary) continue;
    events.emplace_back(slots[i].first, false, -bytes[i], i);
    events.emplace_back(slots[i].last, true, 0, i);
  }
  std::sort(events.begin(), events.end());
  std::vector<Place> places(slots.size());
  for (const auto& [epoch, ends, order, slot] : events) {
    if (ends) {
      memory.give_back(places[slot], bytes[slot]);
    } else {
      places[slot] = memory.take(bytes[slot]);
    }
  }
  return places;
}

}  // namespace

Arena place_temporaries(const std::vector<Slot>& slots, const std::vector<int64_t>& bytes,
                        const Capabilities& caps) {
  Arena arena;
  arena.places = caps.shared_buffers ? sweep(slots, bytes, Parts(arena.buffers, caps))
                                     : sweep(slots, bytes, Wholes(arena.buffers));
  std::erase(arena.buffers, 0);
  return arena;
}

}  // namespace tilewright

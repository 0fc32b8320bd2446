#include "graph/checks/index_check.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "graph/checks/bounds.h"
#include "graph/ops.h"

namespace tilewright {
namespace {

/// What a cast to the integer type `dtype` makes of `value`.
int64_t wrapped(DType dtype, int64_t value) {
  const int unused_bits = 64 - 8 * bytes_of(dtype);
  const uint64_t top = static_cast<uint64_t>(value) << unused_bits;
  return is_unsigned(dtype) ? static_cast<int64_t>(top >> unused_bits)
                            : static_cast<int64_t>(top) >> unused_bits;
}

/// `e`, with `position` in the place of its axes.
Expr at_position(const Expr& e, const Position& position) {
  return Rewriter([&](const Expr& node, const Exprs&) {
    return node.op() == Op::axis ? position[node.id()] : Expr();
  })(e);
}

/// Whether `count` integers, which are `stride` apart from `first` on, all lie in [low, high].
template <class Integer>
bool all_within(const std::byte* first, int64_t count, int64_t stride, int64_t low, int64_t high) {
  // An index outside makes one of the two differences negative. No branch slows the loop.
  uint64_t signs = 0;
  for (int64_t i = 0; i < count; ++i) {
    Integer index = 0;
    std::memcpy(&index, first + i * stride * int64_t{sizeof index}, sizeof index);
    const auto bits = static_cast<uint64_t>(int64_t{index});
    signs |= (bits - static_cast<uint64_t>(low)) | (static_cast<uint64_t>(high) - bits);
  }
  return static_cast<int64_t>(signs) >= 0;
}

}  // namespace

Hash IndexCheck::hash() const {
  return mix(mix(indices.hash(), low.expr().hash()), high.expr().hash());
}

void reject_index(std::string_view subject, int64_t index, int64_t low, int64_t high) {
  reject("{} has the value {}, which is out of range [{}, {}]", subject, index, low, high);
}

Value worst_index(const IndexCheck& check) {
  const Value& indices = check.indices;
  if (indices.size().is(1)) return cast(i64, reshape(indices, {}));
  const Expr low = cast(i64, check.low.expr());
  const Expr high = cast(i64, check.high.expr());
  const Expr none = lowest(i64);
  const Value greatest = reduce_window(
      Reduction::max, {}, indices.shape(), [&](Reader& read, const Position&, const Position& at) {
        const Expr index = cast(i64, read(indices, at));
        return select((index < low) | (index > high), max(index, none + 1), none);
      });
  return map(greatest, [&](const Expr& index) { return select(index == none, low, index); });
}

HostCheck::HostCheck(IndexCheck check) : check_(std::move(check)) {
  if (view_input()) return;
  source_ = worst_index(check_);
  if (check_.origin) attribute(source_, check_.origin);
  offset_ = 0;
  extents_.clear();
  strides_.clear();
  casts_.clear();
}

/// Follows views and integer casts back to an input. Returns whether the indices lie in one, a
/// fixed stride apart along each axis.
bool HostCheck::view_input() {
  const Position axes = axes_of(check_.indices.shape());
  Position position = axes;
  for (source_ = check_.indices; source_->primitive == Primitive::map;) {
    Expr element = source_->body;
    for (; element.op() == Op::cast && is_integer(element.dtype()); element = element.arg(0)) {
      casts_.insert(casts_.begin(), element.dtype());
    }
    const bool is_view = element.op() == Op::read && element.arg(0).is(1) &&
                         is_integer(element.dtype()) && source_->inputs.size() == 1;
    if (!is_view) return false;
    Position from;
    for (const Expr& index : part(element.args(), 1)) from.push_back(at_position(index, position));
    position = std::move(from);
    source_ = Value(source_->inputs[0]);
  }
  if (source_->primitive != Primitive::input) return false;

  const Expr address = flatten(position, exprs(source_.shape()));
  const Position origin(axes.size(), 0);
  offset_ = at_position(address, origin);
  Expr strided = offset_;
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    const Expr stride = at_position(address, replaced(origin, axis, 1)) - offset_;
    if (!stride.node().uniform) return false;
    if (stride.is(0)) continue;  // The indices only repeat along this axis.
    extents_.push_back(check_.indices.dim(axis).expr());
    strides_.push_back(stride);
    strided = strided + axes[axis] * stride;
  }
  return offset_.node().uniform && (strided - address).is(0);
}

void HostCheck::verify(std::span<const std::byte> elements,
                       std::span<const int64_t> symbols) const {
  if (const std::optional<int64_t> index = first_bad_index(elements, symbols)) {
    reject_index(check_.subject, *index, evaluate(check_.low.expr(), symbols),
                 evaluate(check_.high.expr(), symbols));
  }
}

std::optional<int64_t> HostCheck::first_bad_index(std::span<const std::byte> elements,
                                                  std::span<const int64_t> symbols) const {
  const auto now = [&](const Expr& size) { return evaluate(size, symbols); };
  const int64_t low = now(check_.low.expr());
  const int64_t high = now(check_.high.expr());
  std::vector<int64_t> extents(extents_.size());
  std::vector<int64_t> strides(strides_.size());
  std::ranges::transform(extents_, extents.begin(), now);
  std::ranges::transform(strides_, strides.begin(), now);

  const DType dtype = source_.dtype();
  const auto keeps_range = [&](DType to) {
    return wrapped(to, low) == low && wrapped(to, high) == high;
  };
  const bool is_plain =
      (dtype == i32 || dtype == i64) && low <= high && std::ranges::all_of(casts_, keeps_range);
  const auto row_passes = dtype == i32 ? all_within<int32_t> : all_within<int64_t>;
  std::optional<int64_t> bad;
  const auto visit = [&](const auto& self, std::size_t axis, int64_t offset) -> void {
    if (is_plain && axis + 1 == extents.size() &&
        row_passes(elements.data() + offset * bytes_of(dtype), extents[axis], strides[axis], low,
                   high))
      return;
    if (axis < extents.size()) {
      for (int64_t i = 0; i < extents[axis] && !bad; ++i)
        self(self, axis + 1, offset + i * strides[axis]);
      return;
    }
    int64_t index = integer_at(dtype, elements, offset);
    for (const DType to : casts_) index = wrapped(to, index);
    if (index < low || index > high) bad = index;
  };
  visit(visit, 0, now(offset_));
  return bad;
}

}  // namespace tilewright

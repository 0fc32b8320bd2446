#include "device_memory.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <new>
#include <span>
#include <utility>
#include <vector>

#include "devices.h"
#include "tilewright/error.h"
#include "tilewright/model.h"

namespace tilewright::provider {
namespace {

constexpr std::size_t kAlignment = 256;

/// A tensor from the host waits there, and travels in the submission that first reads it. That
/// costs less than a submission of its own. From this size it waits in pinned memory, and a second
/// reader moves it to the device.
constexpr std::size_t kLeastPinnedBytes = 256 << 10;

/// Pinned memory is scarce, so once this much waits there, tensors go to the device at once.
constexpr std::size_t kMostPinnedBytes = 64 << 20;

struct Range {
  std::uintptr_t begin, end;

  std::size_t size() const { return end - begin; }
  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  bool covers(Range other) const { return begin <= other.begin && other.end <= end; }
};

struct Write {
  Range range;
  Tensor tensor;
  ReadOnHost read_on_host = {};
  bool was_read = false;  ///< By a run.

  /// Only the outputs of runs have a `read_on_host`.
  bool is_pinned() const {
    return !read_on_host && !tensor.on_device() && range.size() >= kLeastPinnedBytes;
  }
};

class Allocations {
 public:
  void* allocate(std::size_t bytes) {
    void* start = ::operator new(bytes, std::align_val_t{kAlignment}, std::nothrow);
    const auto begin = reinterpret_cast<std::uintptr_t>(start);
    const std::scoped_lock held(mutex_);
    if (start != nullptr) blocks_[begin] = {.range = {begin, begin + bytes}};
    return start;
  }

  void free(void* start) {
    const std::scoped_lock held(mutex_);
    blocks_.erase(reinterpret_cast<std::uintptr_t>(start));
    ::operator delete(start, std::align_val_t{kAlignment});
  }

  void record(Write write) {
    if (write.range.size() == 0) return;
    const std::scoped_lock held(mutex_);
    std::vector<Write>& writes = block_of(write.range).writes;
    std::erase_if(writes, [&](const Write& earlier) { return write.range.covers(earlier.range); });
    writes.push_back(std::move(write));
  }

  /// Those that overlap `range`, oldest first.
  std::vector<Write> writes_to(Range range) {
    if (range.size() == 0) return {};
    const std::scoped_lock held(mutex_);
    std::vector<Write> found = block_of(range).writes;
    std::erase_if(found, [&](const Write& write) { return !write.range.overlaps(range); });
    return found;
  }

  /// Whether no run has read `range` since it was written. From now on, one has.
  bool is_first_read(Range range) {
    const std::scoped_lock held(mutex_);
    bool is_first = false;
    for (Write& write : block_of(range).writes) {
      if (write.range.overlaps(range)) is_first |= !std::exchange(write.was_read, true);
    }
    return is_first;
  }

  /// Of the tensors from the host that wait in pinned memory.
  std::size_t pinned_bytes() {
    const std::scoped_lock held(mutex_);
    std::size_t total = 0;
    for (const auto& [begin, block] : blocks_) {
      for (const Write& write : block.writes) total += write.is_pinned() ? write.range.size() : 0;
    }
    return total;
  }

 private:
  struct Block {
    Range range;
    std::vector<Write> writes = {};
  };

  Block& block_of(Range range) {
    auto found = blocks_.upper_bound(range.begin);
    if (found != blocks_.begin() && (--found)->second.range.covers(range)) return found->second;
    throw Error(ErrorKind::invalid_input,
                fmt::format("a tensor's address is not in memory that {} allocated", kName));
  }

  std::mutex mutex_;
  std::map<std::uintptr_t, Block> blocks_;
};

/// It is never destroyed, because the host frees tensors while the process exits.
Allocations& allocations() {
  static auto* const all = new Allocations;
  return *all;
}

/// What the host says of one of its values.
struct Place {
  explicit Place(Ort::ConstValue value) : Place(value, value.GetTensorTypeAndShapeInfo()) {}
  Place(Ort::ConstValue value, const Ort::TensorTypeAndShapeInfo& type)
      : dtype(dtype_from_onnx(type.GetElementType())),
        shape(type.GetShape()),
        bytes(static_cast<std::byte*>(const_cast<void*>(value.GetTensorRawData())),
              value.GetTensorSizeInBytes()),
        on_host(value.GetTensorMemoryInfo().GetDeviceType() == OrtMemoryInfoDeviceType_CPU) {}

  Range range() const {
    const auto begin = reinterpret_cast<std::uintptr_t>(bytes.data());
    return {begin, begin + bytes.size()};
  }
  bool has_type_of(const Tensor& tensor) const {
    return dtype == tensor.dtype() && shape == tensor.shape();
  }

  DType dtype;
  std::vector<std::int64_t> shape;
  std::span<std::byte> bytes;  ///< Only an address, unless it is on the host.
  bool on_host;
};

/// The contents of a place in our memory. A view of part of a tensor, or of several, or of one as
/// another type, is put together on the host.
Tensor contents_of(const Place& place, bool for_host) {
  const Range range = place.range();
  const std::vector<Write> writes = allocations().writes_to(range);
  if (!writes.empty() && writes.back().range.covers(range) &&
      place.has_type_of(writes.back().tensor)) {
    if (for_host && writes.back().read_on_host) *writes.back().read_on_host = true;
    return writes.back().tensor;
  }
  const Tensor whole(place.dtype, place.shape);
  for (const Write& write : writes) {
    const Range common{std::max(range.begin, write.range.begin),
                       std::min(range.end, write.range.end)};
    const Tensor part = write.tensor.to_host();
    std::ranges::copy(part.bytes().subspan(common.begin - write.range.begin, common.size()),
                      whole.bytes().subspan(common.begin - range.begin).begin());
  }
  return whole;
}

/// A copy of a place on the host. The host does not say which device it is for.
Tensor copy_of(const Place& place) {
  const auto device = place.bytes.size() >= kLeastPinnedBytes ? latest_device() : std::nullopt;
  if (!device) return {place.dtype, place.shape, place.bytes};
  const Tensor source = Tensor::borrow(place.dtype, place.shape, place.bytes);
  if (allocations().pinned_bytes() + place.bytes.size() > kMostPinnedBytes)
    return device->upload(source);
  const Tensor pinned = device->pinned_tensor(place.dtype, place.shape);
  source.copy_to(pinned.bytes());
  return pinned;
}

void store(const Place& place, const Tensor& tensor, ReadOnHost read_on_host = {}) {
  if (tensor.size() * size_of(tensor.dtype()) != place.bytes.size()) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("{}[{}] cannot hold {}[{}]", to_string(place.dtype),
                            fmt::join(place.shape, ","), to_string(tensor.dtype()),
                            fmt::join(tensor.shape(), ",")));
  }
  if (!place.on_host) return allocations().record({place.range(), tensor, std::move(read_on_host)});
  tensor.copy_to(place.bytes);
}

bool is_ours(const OrtMemoryDevice* device) {
  return Ort::GetEpApi().MemoryDevice_GetVendorId(device) == kVendorId;
}

bool is_ours_or_the_hosts(const OrtMemoryDevice* device) {
  return is_ours(device) ||
         Ort::GetEpApi().MemoryDevice_GetDeviceType(device) == OrtMemoryInfoDeviceType_CPU;
}

bool ORT_API_CALL can_copy(const OrtDataTransferImpl* /*self*/, const OrtMemoryDevice* from,
                           const OrtMemoryDevice* to) noexcept {
  return (is_ours(from) || is_ours(to)) && is_ours_or_the_hosts(from) && is_ours_or_the_hosts(to);
}

OrtStatus* ORT_API_CALL copy_tensors(OrtDataTransferImpl* /*self*/, const OrtValue** sources,
                                     OrtValue** destinations, OrtSyncStream** /*streams*/,
                                     std::size_t count) noexcept {
  return status_of([&] {
    for (std::size_t i = 0; i < count; ++i) {
      const Place from{Ort::ConstValue(sources[i])};
      const Place to{Ort::ConstValue(destinations[i])};
      store(to, from.on_host ? copy_of(from) : contents_of(from, to.on_host));
    }
  });
}

}  // namespace

const OrtMemoryInfo* device_memory_info() {
  static const OrtMemoryInfo* const info =
      Ort::MemoryInfo("Tilewright", OrtMemoryInfoDeviceType_GPU, kVendorId, 0,
                      OrtDeviceMemoryType_DEFAULT, 0, OrtDeviceAllocator)
          .release();
  return info;
}

OrtAllocator* device_allocator() {
  static OrtAllocator allocator{
      .version = ORT_API_VERSION,
      .Alloc = [](OrtAllocator*, std::size_t bytes) { return allocations().allocate(bytes); },
      .Free = [](OrtAllocator*, void* start) { allocations().free(start); },
      .Info = [](const OrtAllocator*) { return device_memory_info(); }};
  return &allocator;
}

OrtDataTransferImpl* data_transfer() {
  static OrtDataTransferImpl transfer{.ort_version_supported = ORT_API_VERSION,
                                      .Release = [](OrtDataTransferImpl*) noexcept {},
                                      .CanCopy = can_copy,
                                      .CopyTensors = copy_tensors};
  return &transfer;
}

Tensor read_value(Ort::ConstValue value, const Device& device) {
  const Place place(value);
  if (place.on_host) return Tensor::borrow(place.dtype, place.shape, place.bytes);
  Tensor tensor = contents_of(place, false);
  if (!tensor.on_device()) {
    if (place.bytes.size() < kLeastPinnedBytes) return tensor;
    if (allocations().is_first_read(place.range())) return tensor;
  }
  tensor = device.upload(tensor);
  store(place, tensor);
  return tensor;
}

void write_value(Ort::UnownedValue value, const Tensor& tensor, ReadOnHost read_on_host) {
  store(Place(Ort::ConstValue(value)), tensor, std::move(read_on_host));
}

}  // namespace tilewright::provider

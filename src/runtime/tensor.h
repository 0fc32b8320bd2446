// Where a Tensor's elements are.
#pragma once

#include "core/error.h"
#include "runtime/device.h"
#include "tilewright/tensor.h"

namespace tilewright {

struct SpareRows;

/// The elements are in `region` if it has a buffer, and otherwise in `host`.
struct Tensor::State {
  DType dtype = f32;
  std::vector<int64_t> shape = {};
  std::shared_ptr<Device::State> device = {};  ///< Whose memory it is, if any device's.
  std::shared_ptr<const void> owner = {};      ///< Keeps the memory from being freed or reused.
  std::span<std::byte> host = {};
  Region region = {};
  bool is_result = false;   ///< A run left it on the device, so it may be a cache that grows.
  bool is_donated = false;  ///< A run may overwrite it.
  bool is_upload =
      false;  ///< Its buffer is from no pool, and so is of no use once `owner` has gone.

  // Of a view of the first rows of `region`. See runtime/spare_rows.h.
  std::shared_ptr<SpareRows> spare = {};
  std::shared_ptr<const int64_t> length = {};  ///< While it lives, no run writes these rows.
  mutable std::optional<Tensor> dense = {};    ///< A copy for those who asked for the raw buffer.
};

inline Tensor tensor_from(Tensor::State state) {
  return Tensor(std::make_shared<Tensor::State>(std::move(state)));
}

/// Throws if a size is negative, or their product overflows.
inline int64_t tensor_bytes(DType dtype, std::span<const int64_t> shape) {
  int64_t bytes = bytes_of(dtype);
  for (const int64_t size : shape) {
    if (size < 0 || (size > 0 && bytes > INT64_MAX / size)) {
      fail(ErrorKind::invalid_input, "no tensor can be {}[{}]", dtype, join(shape, ","));
    }
    bytes *= size;
  }
  return bytes;
}

}  // namespace tilewright

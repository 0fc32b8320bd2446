#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tilewright/dtype.h"

namespace tilewright {

/// The DType of a C++ arithmetic type.
template <class T>
  requires std::is_arithmetic_v<T>
constexpr DType dtype_of() {
  constexpr bool kSigned = std::is_signed_v<T>;
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::f32 : DType::f64;
  if (sizeof(T) == 1) return kSigned ? DType::i8 : DType::u8;
  if (sizeof(T) == 2) return kSigned ? DType::i16 : DType::u16;
  if (sizeof(T) == 4) return kSigned ? DType::i32 : DType::u32;
  return kSigned ? DType::i64 : DType::u64;
}

/// Takes the outcome of work that was started earlier: an error, or else a result. It must not
/// throw or block. It is called at once, or from Device::poll.
template <class Result>
using Completion = std::function<void(std::exception_ptr error, Result result)>;

/// A dense row-major array. Copies share their elements.
class TILEWRIGHT_API Tensor {
 public:
  /// Zeros in host memory.
  Tensor(DType dtype, std::vector<std::int64_t> shape);

  /// A copy of `bytes`, which must be exactly as long as the type and shape need.
  Tensor(DType dtype, std::vector<std::int64_t> shape, std::span<const std::byte> bytes);

  /// A copy of `values`.
  template <class T>
  Tensor(std::vector<std::int64_t> shape, const std::vector<T>& values)
      : Tensor(dtype_of<T>(), std::move(shape), std::as_bytes(std::span(values))) {}

  /// The caller's own memory, with no copy. It must outlive the tensor and its copies.
  static Tensor borrow(DType dtype, std::vector<std::int64_t> shape, std::span<std::byte> bytes);

  DType dtype() const;
  const std::vector<std::int64_t>& shape() const;
  std::int64_t size() const;  ///< The number of elements.

  /// The elements' bytes. Throws if the tensor is on a device.
  std::span<std::byte> bytes() const;

  /// The elements. Throws if the tensor is on a device, or T is not its type.
  template <class T>
  std::span<T> values() const {
    return {static_cast<T*>(data(dtype_of<T>())), static_cast<std::size_t>(size())};
  }

  bool on_device() const;

  /// This tensor if it is in host memory, or else a copy that is.
  Tensor to_host() const;
  void to_host(Completion<std::optional<Tensor>> done) const;

  /// Copies the elements to `destination`, which must be exactly as long as they are.
  void copy_to(std::span<std::byte> destination) const;

  struct TILEWRIGHT_PRIVATE State;
  explicit Tensor(std::shared_ptr<State> state) : state_(std::move(state)) {}
  const State& state() const { return *state_; }

 private:
  void* data(DType expected) const;

  std::shared_ptr<State> state_;
};

/// Tensors under the names that a model gives its inputs or outputs.
using Tensors = std::map<std::string, Tensor, std::less<>>;

}  // namespace tilewright

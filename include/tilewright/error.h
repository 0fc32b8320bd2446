#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "tilewright/export.h"

namespace tilewright {

enum class ErrorKind : std::uint8_t {
  invalid_model,  ///< The file is damaged, or breaks ONNX's rules.
  invalid_input,  ///< An argument or an input tensor is not what was expected.
  unsupported,    ///< Valid, but beyond Tilewright or beyond this device.
  no_device,
  out_of_memory,
  device_lost,
  io,
  cancelled,
  internal,  ///< A bug in Tilewright.
};

/// What every Tilewright function throws.
class TILEWRIGHT_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace tilewright

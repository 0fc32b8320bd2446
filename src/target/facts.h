// What a back end reports of a device, just as its driver says it. `make_target` interprets it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/capabilities.h"
#include "tilewright/device.h"

namespace tilewright {

/// Kinds of device, best first.
enum class GpuKind : std::uint8_t { discrete, integrated, other, software };

/// The interface of the system's own driver, which a WebGPU implementation translates to.
enum class DriverApi : std::uint8_t { unknown, vulkan, metal, direct3d };

/// Those that a back end does not have are zero.
struct DeviceLimits {
  int64_t invocations = 0;   ///< In a workgroup that extends along x only.
  int64_t groups = 0;        ///< Along x, and along y, in a dispatch.
  int64_t shared_bytes = 0;  ///< For one workgroup.
  int64_t bindings = 0;      ///< Storage buffers in a shader or, on GLES, textures.
  int64_t binding_bytes = 0;
  int64_t buffer_bytes = 0;
  int64_t offset_alignment = 0;  ///< Of a binding.
  int64_t texture_side = 0;      ///< The most texels along a side of a render target.
  int64_t render_targets = 0;    ///< That one draw may write.
};

struct SubgroupFacts {
  bool supported = false;  ///< Compute shaders have full subgroups, with arithmetic and shuffles.
  int min_size = 0;        ///< Zero if the driver does not say.
  int max_size = 0;
  bool can_pin = false;       ///< A pipeline can require any power of 2 between those.
  int64_t per_workgroup = 0;  ///< The most in a workgroup, for a pipeline that does.
};

struct DeviceFacts {
  Backend backend = Backend::vulkan;  ///< WebGL2 is `gles`.
  DriverApi driver_api = DriverApi::unknown;
  std::string driver = {};      ///< Vulkan's `driverName`.
  std::uint32_t vendor_id = 0;  ///< As PCI or Khronos numbers them. Zero if it is not told.
  std::string vendor = {};      ///< Where the vendor, or the architecture, is told in words.
  std::string name = {};
  GpuKind kind = GpuKind::other;
  int compute_units = 0;  ///< Zero if the driver does not say.

  DeviceLimits limits = {};
  SubgroupFacts subgroups = {};
  std::vector<MatrixMultiply> matrices = {};

  bool float16 = false;  ///< Arithmetic in that type; likewise the next two.
  bool float64 = false;
  bool int8 = false;

  /// Dot products of four signed bytes in a word. On Vulkan, the driver also calls them
  /// accelerated.
  bool packed_dot = false;
  bool mixed_packed_dot = false;  ///< The same, of signed bytes with unsigned ones.

  bool float_controls = false;  ///< Signed zeros, infinities and NaN can be preserved in f32.
};

/// The limits that every device of a back end has: for WebGPU its defaults, for GLES WebGL2's.
DeviceLimits guaranteed_limits(Backend backend);

}  // namespace tilewright

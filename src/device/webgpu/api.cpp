#include "device/webgpu/api.h"

#include <optional>
#include <utility>

#include "core/error.h"
#include "device/library.h"

namespace tilewright::webgpu {
namespace {

struct Problem {
  ErrorKind kind;
  std::string message;
};

thread_local std::optional<Problem> first_problem;

void keep(ErrorKind kind, WGPUStringView message) {
  if (!first_problem) first_problem = {.kind = kind, .message = std::string(view_of(message))};
}

Api load() {
  const Library library(
      {
#if defined(_WIN32)
          "wgpu_native.dll"
#elif defined(__APPLE__)
          "libwgpu_native.dylib"
#else
          "libwgpu_native.so"
#endif
      },
      "install wgpu-native 27, which conda-forge has");
  Api api;
#define TILEWRIGHT_LOAD(name) library.load(api.name, "wgpu" #name);
  TILEWRIGHT_WEBGPU_FUNCTIONS(TILEWRIGHT_LOAD)
  return api;
}

}  // namespace

const Api& wgpu() {
  static const Api api = load();
  return api;
}

std::string_view view_of(WGPUStringView words) {
  if (words.data == nullptr) return {};
  return words.length == WGPU_STRLEN ? words.data : std::string_view(words.data, words.length);
}

void keep_errors(WGPUDeviceDescriptor& descriptor, std::atomic<bool>& lost) {
  descriptor.uncapturedErrorCallbackInfo.callback = [](const WGPUDevice*, WGPUErrorType type,
                                                       WGPUStringView message, void*, void*) {
    keep(type == WGPUErrorType_OutOfMemory ? ErrorKind::out_of_memory : ErrorKind::internal,
         message);
  };
  descriptor.deviceLostCallbackInfo = {
      .mode = WGPUCallbackMode_AllowSpontaneous,
      .callback =
          [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView message, void* flag, void*) {
            *static_cast<std::atomic<bool>*>(flag) = true;
            keep(ErrorKind::device_lost, message);
          },
      .userdata1 = &lost};
}

void check(std::string_view doing, ErrorKind invalid) {
  const std::optional<Problem> problem = std::exchange(first_problem, {});
  if (!problem) return;
  const ErrorKind kind = problem->kind == ErrorKind::internal ? invalid : problem->kind;
  switch (kind) {
    case ErrorKind::out_of_memory:
      fail(kind, "the WebGPU device ran out of memory while {}; try a smaller batch or input",
           doing);
    case ErrorKind::device_lost:
      fail(kind, "the WebGPU device was lost while {}; open it again", doing);
    default: fail(kind, "WebGPU failed while {}: {}", doing, problem->message);
  }
}

}  // namespace tilewright::webgpu

// A small graph, checked on a device, and what the device ran for it.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>

#include "core/error.h"
#include "reference.h"

namespace tilewright::test {

struct Evidence {
  std::vector<std::string> kernels;  ///< As a profile describes each dispatch.
  std::vector<ShaderText> shaders;

  /// The dispatches whose descriptions have `words`.
  std::ptrdiff_t count(std::string_view words) const {
    return std::ranges::count_if(kernels, [&](const std::string& kernel) {
      return kernel.find(words) != std::string::npos;
    });
  }

  /// The text of the first shader of that kind.
  const std::string& source(std::string_view kind) const {
    const auto found = std::ranges::find_if(shaders, [&](const ShaderText& shader) {
      return shader.name.find(kind) != std::string::npos;
    });
    REQUIRE_MESSAGE(found != shaders.end(),
                    text("there is no {} among {}", kind, join(kernels, "; ")));
    return found->source;
  }
};

inline int occurrences(std::string_view source, std::string_view words) {
  int count = 0;
  for (auto at = source.find(words); at != std::string::npos; at = source.find(words, at + 1))
    ++count;
  return count;
}

class Trial : public Graph {
 public:
  /// An input that runs are given `tensor` for.
  Node given(const Tensor& tensor) {
    const std::string name = text("x{}", inputs_.size());
    inputs_.emplace(name, tensor);
    return input(name, tensor.dtype(), {tensor.shape().begin(), tensor.shape().end()});
  }

  const Tensors& inputs() const { return inputs_; }

  Evidence check(const Device& device, const Node& result, const Tensor& expected,
                 const SessionOptions& options = {}) const {
    INFO(options.schedule);
    const Session session(device, model({{"y", result}}), options);
    check_equal(session.run(inputs_).at("y"), expected);
    Evidence evidence{.shaders = session.shaders()};
    for (const KernelTime& time : session.profile(inputs_)) evidence.kernels.push_back(time.kernel);
    return evidence;
  }

 private:
  Tensors inputs_;
};

inline bool draws(const Device& device) { return device.info().backend == Backend::gles; }

}  // namespace tilewright::test

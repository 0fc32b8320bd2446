// The constants of a session, on its device.
#pragma once

#include <exception>
#include <functional>
#include <unordered_map>

#include "runtime/bound_plan.h"

namespace tilewright {

class Weights {
 public:
  /// The buffer of a weight that has been loaded, or null.
  std::shared_ptr<Buffer> find(Hash key) const;

  /// Gives a buffer to each weight that the steps of `plan` read: uploads constants and runs the
  /// setup, a few at a time. Its shaders must be compiled, and it must live until `done`.
  void load(Device::State& device, BoundPlan& plan, Cancellation cancellation, Done done);

  /// Forgets the weights that no plan reads any more.
  void drop_unused();

 private:
  class Loader;

  std::unordered_map<Hash, std::shared_ptr<Buffer>> loaded_;
};

}  // namespace tilewright

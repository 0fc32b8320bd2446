// One run of a session, from stage to stage.
#pragma once

#include "runtime/session.h"

namespace tilewright {

struct Outcome {
  Tensors outputs;
  std::vector<KernelTime> kernels;  ///< With Timing::each.
};

/// Every error goes to `done`.
void start_run(const std::shared_ptr<Session::State>& session, const Tensors& inputs,
               RunOptions options, Timing timing, Completion<Outcome> done);

}  // namespace tilewright

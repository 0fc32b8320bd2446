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
               const RunOptions& options, Timing timing, Cancellation cancellation,
               Completion<Outcome> done);

// Session::profile and Session::prepare, in a form that can be cancelled.
void start_profile(const std::shared_ptr<Session::State>& session, const Tensors& inputs,
                   Cancellation cancellation, Completion<std::vector<KernelTime>> done);
void start_prepare(const std::shared_ptr<Session::State>& session, const Session::Shapes& shapes,
                   const Cancellation& cancellation, Done done);

}  // namespace tilewright

// The tokens of a conversation and their caches, and the runs that add to them.
#pragma once

#include "runtime/generation/decoder_layout.h"
#include "runtime/run.h"
#include "tilewright/generate.h"

namespace tilewright {

struct Conversation {
  std::vector<int64_t> tokens = {};

  /// In the layout's order. They cover all tokens but the last, which no run has taken yet.
  /// There are none before the first run.
  std::vector<Tensor> caches = {};
};

/// It is used under the device's lock.
struct Generator::State {
  std::shared_ptr<Session::State> session;
  std::shared_ptr<const DecoderLayout> layout;
  Conversation conversation = {};
  RunOptions run_options = {};  ///< Kept from run to run, for their many names.
  bool busy = false;

  /// Throws while a call is under way.
  void require_idle() const;
};

/// Generator::next, in a form that can be cancelled. Every error goes to `done`.
void start_next_token(const std::shared_ptr<Generator::State>& generator,
                      std::span<const int64_t> prompt, GenerateOptions options,
                      Cancellation cancellation, Completion<int64_t> done);

}  // namespace tilewright

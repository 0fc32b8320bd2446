// What the inputs and outputs of an exported decoder are for. Their names tell, and
// onnxruntime-genai, Optimum and Transformers.js agree on most of them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/tracer.h"
#include "tilewright/session.h"

namespace tilewright {

class DecoderLayout {
 public:
  /// A tensor that one run gives to the next.
  struct Cache {
    std::string past;
    std::string present;
    std::size_t output = 0;  ///< The position of `present` among the model's outputs.
    Tensor initial;
  };

  /// Throws if the model is not a decoder with a cache.
  DecoderLayout(const Model& model, const SessionOptions& options);

  /// In the order of the names of their pasts.
  const std::vector<Cache>& caches() const { return caches_; }
  std::size_t logits_output() const { return logits_output_; }

  /// How many tokens a run takes after `past` others, if `wanted` would suit the caller.
  int64_t tokens_per_run(int64_t past, int64_t wanted) const;

  const std::optional<LongContext>& long_context() const { return long_context_; }

  /// Whether a conversation of so many `tokens` needs the model of the long context. The caches of
  /// the other model do not serve it.
  bool is_long(int64_t tokens) const { return long_context_ && tokens > long_context_->after; }

  /// All inputs but the caches, for `tokens` that follow `past` others.
  Tensors inputs(std::span<const int64_t> tokens, int64_t past) const;

 private:
  std::vector<Cache> caches_;
  std::vector<TensorInfo> others_;
  std::size_t logits_output_ = 0;
  std::optional<LongContext> long_context_;
  bool takes_one_token_ = false;
  bool is_merged_ = false;  // An input chooses between a graph with a past and one without.
};

}  // namespace tilewright

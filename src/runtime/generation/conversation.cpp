#include "runtime/generation/conversation.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "runtime/generation/sampling_model.h"

namespace tilewright {
namespace {

/// The runs that lead to one new token. The last token has a run to itself, so that the prompt's
/// runs need no logits. The conversation changes only when all have succeeded.
class Turn : public std::enable_shared_from_this<Turn> {
 public:
  Turn(std::shared_ptr<Generator::State> generator, std::span<const int64_t> prompt,
       GenerateOptions options, Cancellation cancellation, Completion<int64_t> done)
      : generator_(std::move(generator)),
        options_(std::move(options)),
        cancellation_(std::move(cancellation)),
        done_(std::move(done)),
        next_(generator_->conversation),
        taken_(std::max<int64_t>(std::ssize(next_.tokens) - 1, 0)) {
    next_.tokens.insert(next_.tokens.end(), prompt.begin(), prompt.end());
    is_long_ = generator_->layout->is_long(std::ssize(next_.tokens));
    if (is_long_ != generator_->layout->is_long(taken_)) {
      next_.caches.clear();
      taken_ = 0;
    }
  }

  void run() {
    const DecoderLayout& layout = *generator_->layout;
    const int64_t before_last = std::ssize(next_.tokens) - 1 - taken_;
    const int64_t count =
        std::clamp<int64_t>(before_last, 1, layout.tokens_per_run(taken_, options_.prompt_chunk));
    const std::vector<Tensor> caches = std::exchange(next_.caches, {});
    Tensors inputs;
    RunOptions& run_options = generator_->run_options;
    try {
      for (std::size_t i = 0; const DecoderLayout::Cache& cache : layout.caches()) {
        inputs.emplace_hint(inputs.end(), cache.past, caches.empty() ? cache.initial : caches[i++]);
        if (run_options.device_outputs.size() < layout.caches().size())
          run_options.device_outputs.insert(cache.present);
      }
      inputs.merge(sampling_inputs(options_, before_last == 0, is_long_));
      inputs.merge(layout.inputs(std::span(next_.tokens).subspan(taken_, count), taken_));
      run_options.cancelled = options_.cancelled;
    } catch (...) {
      return finish(std::current_exception());
    }
    taken_ += count;
    run_options.seed =
        options_.seed ? std::optional(mix(mix(0, *options_.seed), taken_)) : std::nullopt;
    start_run(generator_->session, inputs, run_options, Timing::whole, cancellation_,
              [self = shared_from_this()](const std::exception_ptr& error, const Outcome& outcome) {
                error ? self->finish(error) : self->receive(outcome.outputs);
              });
  }

 private:
  void receive(const Tensors& outputs) {
    for (const DecoderLayout::Cache& cache : generator_->layout->caches())
      next_.caches.push_back(outputs.at(cache.present));
    if (taken_ < std::ssize(next_.tokens)) return run();
    next_.tokens.push_back(outputs.find(kTokenOutput)->second.values<int64_t>().front());
    generator_->conversation = std::move(next_);
    finish(nullptr);
  }

  void finish(const std::exception_ptr& error) {
    generator_->run_options.cancelled = nullptr;
    generator_->busy = false;
    done_(error, error ? 0 : generator_->conversation.tokens.back());
  }

  std::shared_ptr<Generator::State> generator_;
  GenerateOptions options_;
  Cancellation cancellation_;
  Completion<int64_t> done_;
  Conversation next_;
  int64_t taken_;  // How many of its tokens runs have taken.
  bool is_long_ = false;
};

void check_call(const Generator::State& generator, std::span<const int64_t> prompt,
                const GenerateOptions& options) {
  generator.require_idle();
  if (prompt.empty() && generator.conversation.tokens.empty())
    fail(ErrorKind::invalid_input, "the first prompt must have a token");
  for (const int64_t token : prompt) {
    if (token < 0 || token > INT32_MAX) fail(ErrorKind::invalid_input, "{} is no token id", token);
  }
  if (options.prompt_chunk < 1)
    fail(ErrorKind::invalid_input, "prompt_chunk must be 1 or more, but is {}",
         options.prompt_chunk);
}

}  // namespace

void Generator::State::require_idle() const {
  if (busy)
    fail(ErrorKind::invalid_input, "the generator is busy; fork it to use it twice at once");
}

void start_next_token(const std::shared_ptr<Generator::State>& generator,
                      std::span<const int64_t> prompt, GenerateOptions options,
                      Cancellation cancellation, Completion<int64_t> done) {
  const auto held = generator->session->device->lock();
  try {
    check_call(*generator, prompt, options);
  } catch (...) {
    return done(std::current_exception(), 0);
  }
  const auto turn = std::make_shared<Turn>(generator, prompt, std::move(options),
                                           std::move(cancellation), std::move(done));
  generator->busy = true;
  turn->run();
}

}  // namespace tilewright

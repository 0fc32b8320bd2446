#include "runtime/run.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "graph/checks/bounds.h"
#include "graph/primitives.h"
#include "runtime/run_inputs.h"
#include "runtime/tensor.h"

namespace tilewright {
namespace {

using Clock = std::chrono::steady_clock;

/// A smaller output is copied through staging memory, as pinned memory is scarce.
constexpr int64_t kLeastPinnedBytes = 32 << 10;

/// A tensor that the run has: on the host, on the device, or in both places.
struct Held {
  std::optional<Tensor> host = {};
  Region region = {};
  std::shared_ptr<const void> token = {};
  bool is_input = false;
};

/// A check of indices, as a run makes it.
struct Checked {
  Tensor source;
  bool is_due = false;  ///< The source is on the host already.
  bool passed = false;
};

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

bool is_out_of_memory(const std::exception_ptr& error) {
  try {
    if (error) std::rethrow_exception(error);
    return false;
  } catch (const Error& known) {
    return known.kind() == ErrorKind::out_of_memory;
  } catch (...) {
    return false;
  }
}

class Run : public std::enable_shared_from_this<Run> {
 public:
  Run(std::shared_ptr<Session::State> session, Timing timing, Cancellation cancellation,
      Completion<Outcome> done)
      : session_(std::move(session)),
        timing_(timing),
        cancellation_(std::move(cancellation)),
        done_(std::move(done)) {}

  void start(const Tensors& inputs, const RunOptions& options) {
    attempt(nullptr, [&] {
      is_cancelled_ = options.cancelled;
      stays_ = signature().staying_outputs(options.device_outputs);
      std::vector<Tensor> tensors = signature().match(inputs);
      symbols_ = signature().symbols_of(tensors);
      inputs_ = std::make_shared<RunInputs>(session_, std::move(tensors));
      hold_seed(options.seed.value_or(session_->seeds()));
      if (!options.device_outputs.empty() && session_->grows_caches)
        signature().allow(symbols_, inputs_->leaves(), stays_);
      find_stage();
    });
  }

 private:
  /// Does `next`, unless there is an error. That, or one that `next` throws, ends the run.
  void attempt(std::exception_ptr error, const std::function<void()>& next) {
    try {
      if (!error) next();
    } catch (...) {
      error = std::current_exception();
    }
    if (!error && !finished_) return;
    inputs_.reset();
    held_.clear();
    arena_.clear();
    fetched_.clear();
    checked_.clear();
    if (error) outcome_ = {};
    // The next run must not take the same buffers: they may be larger than it needs or, as a
    // browser reports failures late, hold no memory.
    if (is_out_of_memory(error)) session_->device->reclaim();
    if (done_) std::exchange(done_, nullptr)(error, std::move(outcome_));
  }

  const std::vector<TensorInfo>& declared_outputs() const {
    return session_->program.model().outputs();
  }

  const Signature& signature() const { return session_->program.signature(); }

  const Tensor& given(std::size_t input) const { return inputs_->tensors()[input]; }

  /// Leaves the present stage for one that writes whole caches.
  void give_up_caches_in_place() {
    inputs_->drop_presents();
    fetched_.clear();
    checked_.clear();
    outcome_.outputs.clear();
    signature().allow(symbols_, {}, {});
    stage_ = previous_;
    find_stage();
  }

  void find_stage() {
    fitting_since_ = Clock::now();
    session_->program.find(stage_, symbols_, cancellation_,
                           [self = shared_from_this()](const std::exception_ptr& error,
                                                       std::shared_ptr<BoundStage> stage) {
                             self->attempt(error, [&] { self->enter(std::move(stage)); });
                           });
  }

  void enter(std::shared_ptr<BoundStage> stage) {
    previous_ = std::exchange(stage_, std::move(stage));
    if (stage_->assumed_wrongly) return give_up_caches_in_place();
    inputs_->fit(*stage_, symbols_, cancellation_,
                 [self = shared_from_this()](const std::exception_ptr& error,
                                             const std::vector<std::size_t>& replaced) {
                   for (const std::size_t i : replaced)
                     self->held_.erase(self->stage_->arguments[i].hash());
                   self->attempt(error, [&] { self->record(); });
                 });
  }

  void record() {
    if (stage_->plan->grows()) held_[kGrowingSizes] = {stage_->plan->growing_sizes_at(symbols_)};
    batches_ =
        batches_of(session_->instances.find(stage_->plan, symbols_, session_->program.caps()));
    fetched_.clear();
    fetched_.reserve(stage_->wanted.size());
    for (auto cache = stage_->caches.begin(); const Value& value : stage_->wanted) {
      const std::size_t output = fetched_.size();
      if (cache != stage_->caches.end() && std::cmp_equal(cache->output, output)) {
        fetched_.push_back(given(cache++->input));  // Until `name_outputs` has its present.
      } else {
        fetched_.push_back(fetch(value, stage_->is_last() && stays_[output]));
      }
    }
    if (stage_->host_step) {
      for (const Value& source : stage_->host_step->sources())
        fetched_.push_back(fetch(source, false));
    }
    checked_.clear();
    for (const HostCheck& check : stage_->checks) {
      const auto held = held_.find(check.source().hash());
      const std::optional<Tensor> host = held != held_.end() ? held->second.host : std::nullopt;
      checked_.push_back({host ? *host : fetch(check.source(), false), host.has_value()});
    }
    starts_.clear();
    for (const InPlaceCache& cache : stage_->caches) {
      const Value& starts = cache.update.starts;
      if (cache.is_assumed() && !starts_.contains(starts.hash()))
        starts_.emplace(starts.hash(), fetch(starts, false));
    }
    statistics_.planning_milliseconds += milliseconds_since(fitting_since_);
    submit();
  }

  /// The host does this while the device works, if it can.
  void name_outputs() {
    if (!stage_->is_last() || !outcome_.outputs.empty()) return;
    for (const InPlaceCache& cache : stage_->caches)
      fetched_[cache.output] = inputs_->present(cache);
    Tensors& outputs = outcome_.outputs;
    for (const int i : signature().outputs_by_name())
      outputs.insert_or_assign(outputs.end(), declared_outputs()[i].name, fetched_[i]);
  }

  void hold_seed(uint64_t seed) {
    static const Hash kSeed = input(kSeedInput, {u64, {}}).hash();
    held_[kSeed] = {.host = Tensor({}, std::vector<uint64_t>{seed}), .is_input = true};
  }

  /// An input is put among what is held only when it is first asked for here.
  Held& held(Hash key) {
    if (const auto found = held_.find(key); found != held_.end()) return found->second;
    const Tensor& tensor = given(stage_->input_of.at(key));
    Held& held = held_[key];
    held =
        tensor.on_device() ? Held{{}, tensor.state().region, tensor.state().owner} : Held{tensor};
    held.is_input = true;
    return held;
  }

  /// Takes the buffers that the stage needs. A run that gets the same ones as an earlier run
  /// replays its recording, and so never looks at the slots of weights and temporaries.
  Batches batches_of(Instance& instance) {
    // A recording keeps its buffers alive, so no other buffer can take one of these addresses.
    Hash key = 0;
    const auto include = [&](const std::shared_ptr<Buffer>& buffer) {
      key = mix(key, reinterpret_cast<std::uintptr_t>(buffer.get()));
    };
    arena_.clear();
    for (const int64_t bytes : instance.arena().buffers)
      include(arena_.emplace_back(session_->arenas.take(bytes, INT64_MAX)).memory);
    std::vector<const Region*> own;
    own.reserve(stage_->run_slots.size());
    for (const auto [slot, input] : stage_->run_slots) {
      const Region& region = *own.emplace_back(&region_of(slot, input, instance.bytes(slot)));
      include(region.buffer);
      key = mix(mix(key, region.offset), region.bytes);
    }
    return instance.record(
        session_->device->gpu(), key,
        [&] { return Instance::Bindings{all_regions(instance, own), uploaded_inputs()}; }, timing_,
        session_->pace.budget());
  }

  std::vector<std::weak_ptr<const void>> uploaded_inputs() const {
    std::vector<std::weak_ptr<const void>> owners;
    for (const auto [slot, input] : stage_->run_slots) {
      if (input >= 0 && given(input).state().is_upload)
        owners.push_back(given(input).state().owner);
    }
    return owners;
  }

  const Region& region_of(int number, int input, int64_t bytes) {
    if (input >= 0 && given(input).on_device()) return given(input).state().region;
    const Slot& slot = stage_->plan->plan.slots[number];
    return on_device(slot.kind == Slot::Kind::given ? held(slot.key) : held_[slot.key] = {}, bytes);
  }

  /// Of each slot of the stage. `own` has those of its `run_slots`.
  std::vector<Region> all_regions(const Instance& instance,
                                  const std::vector<const Region*>& own) const {
    std::vector<Region> regions;
    regions.reserve(stage_->plan->plan.slots.size());
    for (auto next = own.begin(); const Slot& slot : stage_->plan->plan.slots) {
      const auto i = static_cast<int>(regions.size());
      const auto [buffer, offset] = instance.arena().places[i];
      if (slot.kind == Slot::Kind::temporary) {
        regions.push_back({arena_[buffer].memory, offset, instance.bytes(i)});
      } else if (slot.kind == Slot::Kind::weight) {
        regions.push_back({stage_->plan->weights[i], 0, instance.bytes(i)});
      } else {
        regions.push_back(**next++);
      }
    }
    return regions;
  }

  const Region& on_device(Held& held, int64_t bytes) {
    if (held.region.buffer) return held.region;
    auto [buffer, token] = session_->buffers.take(bytes);
    held.region = {std::move(buffer), 0, bytes};
    held.token = std::move(token);
    if (held.host) job_.uploads.push_back({held.region, held.host->bytes()});
    return held.region;
  }

  /// The tensor that will have `value` once the stage has run.
  Tensor fetch(const Value& value, bool stays_on_device) {
    Tensor::State state{.dtype = value.dtype(), .device = session_->device};
    for (const Dim& dim : value.shape()) state.shape.push_back(evaluate(dim.expr(), symbols_));
    const int64_t bytes = tensor_bytes(state.dtype, state.shape);
    if (bytes == 0) return {state.dtype, state.shape};
    Held& held = this->held(value.hash());
    if (stays_on_device) {
      state.region = on_device(held, binding_bytes(bytes));
      state.region.bytes = std::min(state.region.bytes, binding_bytes(bytes));  // Without its room.
      state.owner = held.token;
      state.is_result = true;
      return tensor_from(std::move(state));
    }
    if (held.host) return {state.dtype, state.shape, held.host->bytes()};
    if (bytes >= kLeastPinnedBytes) {
      const auto lease = std::make_shared<Lease<HostBuffer>>(session_->host_buffers.take(bytes));
      state.host = lease->memory->bytes.first(bytes);
      state.owner = lease;
    }
    Tensor tensor = state.owner ? tensor_from(std::move(state)) : Tensor(state.dtype, state.shape);
    downloads_.push_back({held.region, tensor.bytes()});
    return tensor;
  }

  void submit() {
    cancellation_.check();
    if (is_cancelled_ && is_cancelled_()) fail(ErrorKind::cancelled, "the run was cancelled");
    const std::shared_ptr<const Batch> batch = batches_.take(session_->pace.budget());
    if (batch != nullptr) job_.recording = batch->recording;
    if (batches_.empty()) job_.downloads = std::exchange(downloads_, {});
    if (batch == nullptr && job_.uploads.empty() && job_.downloads.empty()) return leave();
    // But for caches, every buffer that it writes is leased to this run alone.
    job_.independent = stage_->caches.empty();
    submitted_at_ = Clock::now();
    session_->device->submit(std::exchange(job_, {}),
                             [self = shared_from_this(), batch](const std::exception_ptr& error,
                                                                const std::vector<double>& times) {
                               self->attempt(error, [&] {
                                 if (batch != nullptr) self->account(*batch, times);
                                 self->batches_.empty() ? self->leave() : self->submit();
                               });
                             });
    name_outputs();
    check_meanwhile();
  }

  /// Checks the indices that are on the host while the device works. `leave` reports a failure.
  void check_meanwhile() {
    for (std::size_t i = 0; i < checked_.size(); ++i) {
      Checked& checked = checked_[i];
      if (std::exchange(checked.is_due, false))
        checked.passed = stage_->checks[i].passes(checked.source.bytes(), symbols_);
    }
  }

  void account(const Batch& batch, const std::vector<double>& times) {
    statistics_.dispatches += std::ssize(batch.steps);
    const double measured = std::reduce(times.begin(), times.end());
    statistics_.device_milliseconds += measured;
    // Without a timer there is the host's clock, which also counts copies and other runs.
    session_->pace.observe(batch.work, measured > 0 ? measured : milliseconds_since(submitted_at_));
    for (std::size_t i = 0; i < batch.steps.size() && timing_ == Timing::each; ++i) {
      outcome_.kernels.push_back({batch.steps[i]->nodes, batch.steps[i]->description,
                                  i < times.size() ? times[i] : 0, batch.steps[i]->tuning_key});
    }
  }

  /// Whether the new rows of `cache` went where they belong. If not, they harmed only spare rows.
  bool grew_at_its_end(const InPlaceCache& cache) const {
    if (!cache.is_assumed()) return true;
    const Tensor& starts = starts_.at(cache.update.starts.hash());
    const int64_t end = evaluate(cache.start.expr(), symbols_);
    for (int64_t batch = 0; batch < starts.size(); ++batch) {
      if (integer_at(starts.dtype(), starts.bytes(), batch) != end) return false;
    }
    return true;
  }

  void leave() {
    if (!std::ranges::all_of(stage_->caches, std::bind_front(&Run::grew_at_its_end, this))) {
      stage_->assumed_wrongly = true;
      return give_up_caches_in_place();
    }
    for (std::size_t i = 0; i < checked_.size(); ++i) {
      if (!checked_[i].passed) stage_->checks[i].verify(checked_[i].source.bytes(), symbols_);
    }
    checked_.clear();
    if (stage_->host_step) {
      for (const auto& [key, result] : stage_->host_step->run(fetched_, symbols_))
        held_[key] = {result};
      return find_stage();
    }
    if (!stage_->is_last()) {
      for (const Tensor& tensor : fetched_) append_symbols(tensor, symbols_);
      std::erase_if(held_, [&](const auto& entry) {
        return !entry.second.is_input && !stage_->carried.contains(entry.first);
      });
      return find_stage();
    }
    name_outputs();
    session_->last_run = statistics_;
    finished_ = true;
  }

  std::shared_ptr<Session::State> session_;
  Timing timing_;
  Cancellation cancellation_;
  Completion<Outcome> done_;

  std::function<bool()> is_cancelled_;
  std::vector<bool> stays_;  // On the device, for each output.
  std::shared_ptr<RunInputs> inputs_;
  std::vector<int64_t> symbols_;
  std::unordered_map<Hash, Held> held_;
  Outcome outcome_;
  SessionStatistics statistics_;
  bool finished_ = false;

  std::shared_ptr<BoundStage> previous_;

  // Of the present stage.
  std::shared_ptr<BoundStage> stage_;
  Clock::time_point fitting_since_;
  std::vector<Lease<Buffer>> arena_;
  Batches batches_;
  Job job_;
  Clock::time_point submitted_at_;
  std::vector<Transfer<std::byte>> downloads_;
  std::vector<Tensor> fetched_;   // For each value that it wants, or that its host step reads.
  std::vector<Checked> checked_;  // For each of its checks.
  std::unordered_map<Hash, Tensor> starts_;  // Those that its caches assume.
};

/// Finds the stage after `previous`, and those after it that need no run's data.
void prepare_stages(const std::shared_ptr<Session::State>& session,
                    const std::shared_ptr<BoundStage>& previous,
                    const std::vector<int64_t>& symbols, const Cancellation& cancellation,
                    Done done) {
  session->program.find(previous, symbols, cancellation,
                        [=, done = std::move(done)](const std::exception_ptr& error,
                                                    const std::shared_ptr<BoundStage>& stage) {
                          if (error || !stage->host_step) return done(error);
                          prepare_stages(session, stage, symbols, cancellation, done);
                        });
}

}  // namespace

void start_run(const std::shared_ptr<Session::State>& session, const Tensors& inputs,
               const RunOptions& options, Timing timing, Cancellation cancellation,
               Completion<Outcome> done) {
  const auto held = session->device->lock();
  std::make_shared<Run>(session, timing, std::move(cancellation), std::move(done))
      ->start(inputs, options);
}

void start_profile(const std::shared_ptr<Session::State>& session, const Tensors& inputs,
                   Cancellation cancellation, Completion<std::vector<KernelTime>> done) {
  RunOptions options;
  for (const TensorInfo& output : session->program.model().outputs())
    options.device_outputs.insert(output.name);
  start_run(session, inputs, options, Timing::each, std::move(cancellation),
            [done = std::move(done)](const std::exception_ptr& error, Outcome outcome) {
              done(error, std::move(outcome.kernels));
            });
}

void start_prepare(const std::shared_ptr<Session::State>& session, const Session::Shapes& shapes,
                   const Cancellation& cancellation, Done done) {
  const auto held = session->device->lock();
  std::vector<int64_t> symbols;
  try {
    symbols = session->program.signature().symbols_of(shapes);
  } catch (...) {
    return done(std::current_exception());
  }
  prepare_stages(session, nullptr, symbols, cancellation, std::move(done));
}

}  // namespace tilewright

#include "runtime/run.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "graph/checks/bounds.h"
#include "graph/primitives.h"
#include "runtime/spare_rows.h"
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
      inputs_ = signature().match(inputs);
      symbols_ = signature().symbols_of(inputs_);
      check_devices();
      hold_seed(options.seed.value_or(session_->seeds()));
      if (!options.device_outputs.empty() && session_->grows_caches) allow_caches_in_place();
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
    inputs_.clear();
    held_.clear();
    arena_.clear();
    presents_.clear();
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

  void check_devices() const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!inputs_[i].on_device() || inputs_[i].state().device == session_->device) continue;
      fail(ErrorKind::invalid_input, "input \"{}\" is on another device",
           session_->program.model().inputs()[i].name);
    }
  }

  /// Whether no other input is in the same buffer. A dispatch may not read one that it writes.
  bool has_own_buffer(const Tensor& input) {
    const auto buffer = [](const Tensor& tensor) -> const Buffer* {
      return tensor.state().region.buffer.get();
    };
    if (input_buffers_.empty()) {
      input_buffers_.resize(inputs_.size());
      std::ranges::transform(inputs_, input_buffers_.begin(), buffer);
      std::ranges::sort(input_buffers_);
    }
    const auto next = std::ranges::lower_bound(input_buffers_, buffer(input)) + 1;
    return next == input_buffers_.end() || *next != buffer(input);
  }

  void allow_caches_in_place() {
    std::vector<Leave> leaves(inputs_.size());
    std::ranges::transform(inputs_, leaves.begin(), [&](const Tensor& input) {
      const Tensor::State& state = input.state();
      return state.is_donated && has_own_buffer(input) ? Leave::overwrite
             : state.is_result                         ? Leave::extend
                                                       : Leave::none;
    });
    signature().allow(symbols_, leaves, stays_);
  }

  /// Leaves the present stage for one that writes whole caches.
  void give_up_caches_in_place() {
    presents_.clear();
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
    stage_->assumed_wrongly ? give_up_caches_in_place() : copy_inputs();
  }

  /// Copies the caches that have no room for their new rows, and the views that the stage reads as
  /// dense tensors. Then it records the stage.
  void copy_inputs() {
    copies_left_ = 1;
    cache_rows_ = stage_->cache_rows.values(symbols_);
    presents_.assign(stage_->caches.size(), std::nullopt);
    const auto is_full = [&](const InPlaceCache& cache) { return cache.grows && !has_room(cache); };
    const bool is_any_full = std::ranges::any_of(stage_->caches, is_full);
    std::vector<std::size_t> to_pack;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].state().spare && stage_->reads.contains(stage_->arguments[i].hash()))
        to_pack.push_back(i);
    }
    // Other runs may start while it waits for copies, so then it takes its spare rows at once.
    if (is_any_full || !to_pack.empty()) {
      for (const InPlaceCache& cache : stage_->caches)
        is_full(cache) ? start_making_room(cache) : make_present(cache);
    }
    // The buffers that the caches have outgrown are of no more use.
    if (!stage_->caches.empty() && !is_any_full && session_->copier)
      session_->copier->buffers.drop_idle();
    for (const std::size_t i : to_pack)
      start_dense_copy(inputs_[i], cancellation_, replace_input(i));
    end_copy(nullptr);
  }

  void start_making_room(const InPlaceCache& cache) {
    if (!session_->copier) session_->copier = open_copier(session_);
    // A long prompt outgrows its buffers in every run, and has left smaller ones idle.
    const SpareRows* spare = inputs_[cache.input].state().spare.get();
    if (spare != nullptr && spare->capacity < capacity_of(cache))
      session_->copier->buffers.drop_idle();
    start_roomy_copy(session_->copier, inputs_[cache.input], cache.update.axis, capacity_of(cache),
                     cancellation_, replace_input(cache.input));
  }

  Completion<std::optional<Tensor>> replace_input(std::size_t i) {
    ++copies_left_;
    return [self = shared_from_this(), i](const std::exception_ptr& error,
                                          const std::optional<Tensor>& copy) {
      if (copy && self->done_) {
        self->inputs_[i] = *copy;
        self->input_buffers_.clear();
        self->held_.erase(self->stage_->arguments[i].hash());
      }
      self->end_copy(error);
    };
  }

  void end_copy(const std::exception_ptr& error) {
    if (error) copy_error_ = error;
    if (--copies_left_ == 0) attempt(copy_error_, [&] { record(); });
  }

  std::size_t number_of(const InPlaceCache& cache) const { return &cache - stage_->caches.data(); }
  int64_t capacity_of(const InPlaceCache& cache) const { return cache_rows_[2 * number_of(cache)]; }
  int64_t rows_of(const InPlaceCache& cache) const { return cache_rows_[2 * number_of(cache) + 1]; }

  /// Whether the past of a cache has the spare rows for its present, and they are free.
  bool has_room(const InPlaceCache& cache) {
    const Tensor& past = inputs_[cache.input];
    return can_extend(past, cache.update.axis, capacity_of(cache)) && has_own_buffer(past);
  }

  /// That of a cache that grows takes its spare rows.
  void make_present(const InPlaceCache& cache) {
    std::optional<Tensor>& present = presents_[number_of(cache)];
    if (present) return;
    const Tensor& past = inputs_[cache.input];
    if (cache.grows) {
      ensure(has_room(cache), "a cache has room, or has been copied");
      present = extended(past, rows_of(cache));
    } else {
      Tensor::State state = past.state();
      state.is_donated = false;
      present = tensor_from(std::move(state));
    }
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
        fetched_.push_back(inputs_[cache++->input]);  // Until `name_outputs` has its present.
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
    for (const InPlaceCache& cache : stage_->caches) {
      make_present(cache);
      fetched_[cache.output] = presents_[number_of(cache)].value_or(fetched_[cache.output]);
    }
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
    const Tensor& tensor = inputs_[stage_->input_of.at(key)];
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
        session_->device->gpu(), key, [&] { return all_regions(instance, own); }, timing_,
        session_->pace.budget());
  }

  const Region& region_of(int number, int input, int64_t bytes) {
    if (input >= 0 && inputs_[input].on_device()) return inputs_[input].state().region;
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
    const int submission = ++submissions_;
    session_->device->submit(std::exchange(job_, {}),
                             [self = shared_from_this(), batch](const std::exception_ptr& error,
                                                                const std::vector<double>& times) {
                               ++self->completions_;
                               self->attempt(error, [&] {
                                 if (batch != nullptr) self->account(*batch, times);
                                 self->batches_.empty() ? self->leave() : self->submit();
                               });
                             });
    if (completions_ < submission) name_outputs();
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
  std::vector<Tensor> inputs_;
  std::vector<const Buffer*> input_buffers_;  // Sorted, once they are needed.
  std::vector<int64_t> symbols_;
  std::unordered_map<Hash, Held> held_;
  Outcome outcome_;
  SessionStatistics statistics_;
  int submissions_ = 0;
  int completions_ = 0;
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
  std::vector<Tensor> fetched_;      // For each value that it wants, or that its host step reads.
  std::vector<Checked> checked_;     // For each of its checks.
  std::vector<int64_t> cache_rows_;  // See BoundStage::cache_rows.
  int copies_left_ = 0;
  std::exception_ptr copy_error_;
  std::vector<std::optional<Tensor>> presents_;  // For each of its caches.
  std::unordered_map<Hash, Tensor> starts_;      // Those that its caches assume.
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

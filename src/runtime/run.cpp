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
  Run(std::shared_ptr<Session::State> session, RunOptions options, Timing timing,
      Cancellation cancellation, Completion<Outcome> done)
      : session_(std::move(session)),
        options_(std::move(options)),
        timing_(timing),
        cancellation_(std::move(cancellation)),
        done_(std::move(done)) {}

  void start(const Tensors& inputs) {
    attempt(nullptr, [&] {
      check_output_names();
      inputs_ = session_->program.signature().match(inputs);
      symbols_ = session_->program.signature().symbols_of(inputs_);
      allow_caches_in_place();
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
    // The next run must not take the same buffers: they may be larger than it needs or, as a
    // browser reports failures late, hold no memory.
    if (is_out_of_memory(error)) session_->device->reclaim();
    if (done_) std::exchange(done_, nullptr)(error, error ? Outcome() : std::move(outcome_));
  }

  const std::vector<TensorInfo>& declared_outputs() const {
    return session_->program.model().outputs();
  }

  void check_output_names() const {
    for (const std::string& name : options_.device_outputs) {
      if (std::ranges::find(declared_outputs(), name, &TensorInfo::name) ==
          declared_outputs().end()) {
        fail(ErrorKind::invalid_input, "the model has no output \"{}\" to keep on the device",
             name);
      }
    }
  }

  /// Whether no other input is in the same buffer. A dispatch may not read one that it writes.
  bool has_own_buffer(const Tensor& input) const {
    const auto buffer = [](const Tensor& tensor) { return tensor.state().region.buffer.get(); };
    return std::ranges::count(inputs_, buffer(input), buffer) == 1;
  }

  void allow_caches_in_place() {
    if (options_.device_outputs.empty() || !session_->grows_caches) return;
    std::vector<Leave> leaves;
    for (const Tensor& input : inputs_) {
      const Tensor::State& state = input.state();
      leaves.push_back(state.is_donated && has_own_buffer(input) ? Leave::overwrite
                       : state.is_result                         ? Leave::extend
                                                                 : Leave::none);
    }
    std::vector<bool> stay;
    for (const TensorInfo& output : declared_outputs())
      stay.push_back(options_.device_outputs.contains(output.name));
    session_->program.signature().allow(symbols_, leaves, stay);
  }

  /// Leaves the present stage for one that writes whole caches.
  void give_up_caches_in_place() {
    presents_.clear();
    fetched_.clear();
    checked_.clear();
    session_->program.signature().allow(symbols_, {}, {});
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
    if (!previous_) hold_inputs();
    stage_->assumed_wrongly ? give_up_caches_in_place() : copy_inputs();
  }

  /// Copies the caches that have no room for their new rows, and the views that the stage reads as
  /// dense tensors. Then it records the stage.
  void copy_inputs() {
    copies_left_ = 1;
    cache_rows_ = stage_->cache_rows.values(symbols_);
    bool has_room = !stage_->caches.empty();
    for (const InPlaceCache& cache : stage_->caches) {
      if (!cache.grows || claim_rows(cache)) continue;
      has_room = false;
      if (!session_->copier) session_->copier = open_copier(session_);
      // A long prompt outgrows its buffers in every run, and has left smaller ones idle.
      const SpareRows* spare = inputs_[cache.input].state().spare.get();
      if (spare != nullptr && spare->capacity < capacity_of(cache))
        session_->copier->buffers.drop_idle();
      start_roomy_copy(session_->copier, inputs_[cache.input], cache.update.axis,
                       capacity_of(cache), cancellation_, replace_input(cache.input));
    }
    // The buffers that the caches have outgrown are of no more use.
    if (has_room && session_->copier) session_->copier->buffers.drop_idle();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].state().spare && stage_->reads.contains(stage_->arguments[i].hash()))
        start_dense_copy(inputs_[i], cancellation_, replace_input(i));
    }
    end_copy(nullptr);
  }

  Completion<std::optional<Tensor>> replace_input(std::size_t i) {
    ++copies_left_;
    return [self = shared_from_this(), i](const std::exception_ptr& error,
                                          const std::optional<Tensor>& copy) {
      if (copy && self->done_) self->hold_input(i, self->inputs_[i] = *copy);
      self->end_copy(error);
    };
  }

  void end_copy(const std::exception_ptr& error) {
    if (error) copy_error_ = error;
    if (--copies_left_ == 0) attempt(copy_error_, [&] { record(); });
  }

  int64_t capacity_of(const InPlaceCache& cache) const {
    return cache_rows_[2 * (&cache - stage_->caches.data())];
  }

  int64_t rows_of(const InPlaceCache& cache) const {
    return cache_rows_[2 * (&cache - stage_->caches.data()) + 1];
  }

  /// Takes the spare rows of a cache's past for its present, if they are there and free.
  bool claim_rows(const InPlaceCache& cache) {
    const Tensor& past = inputs_[cache.input];
    if (!can_extend(past, cache.update.axis, capacity_of(cache)) || !has_own_buffer(past))
      return false;
    presents_.emplace(cache.output, extended(past, rows_of(cache)));
    return true;
  }

  void hold_storage(const InPlaceCache& cache) {
    const Tensor::State& past = inputs_[cache.input].state();
    if (!cache.grows) {
      Tensor::State present = past;
      present.is_donated = false;
      presents_.emplace(cache.output, tensor_from(std::move(present)));
    } else if (!presents_.contains(cache.output)) {
      ensure(claim_rows(cache), "a new copy of a cache has room");
    }
    held_[cache.storage.hash()] = {{}, past.region, past.owner};
  }

  void record() {
    for (const InPlaceCache& cache : stage_->caches) hold_storage(cache);
    if (stage_->plan->grows()) held_[kGrowingSizes] = {stage_->plan->growing_sizes_at(symbols_)};
    Instance& instance = session_->instances.find(stage_->plan, symbols_, session_->program.caps());
    batches_ =
        instance.record(session_->device->gpu(), bind(instance), timing_, session_->pace.budget());
    fetched_.clear();
    for (std::size_t i = 0; i < stage_->wanted.size(); ++i) {
      const bool stays =
          stage_->is_last() && options_.device_outputs.contains(declared_outputs()[i].name);
      fetched_.push_back(presents_.contains(i) ? presents_.at(i) : fetch(stage_->wanted[i], stays));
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

  void hold_inputs() {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Tensor& tensor = inputs_[i];
      if (tensor.on_device() && tensor.state().device != session_->device) {
        fail(ErrorKind::invalid_input, "input \"{}\" is on another device",
             session_->program.model().inputs()[i].name);
      }
      hold_input(i, tensor);
    }
    static const Hash kSeed = input(kSeedInput, {u64, {}}).hash();
    held_[kSeed] = {Tensor({}, std::vector<uint64_t>{options_.seed.value_or(session_->seeds())})};
    held_[kSeed].is_input = true;
  }

  void hold_input(std::size_t i, const Tensor& tensor) {
    Held& held = held_[stage_->arguments[i].hash()];
    held =
        tensor.on_device() ? Held{{}, tensor.state().region, tensor.state().owner} : Held{tensor};
    held.is_input = true;
  }

  /// The region of each slot of the stage.
  std::vector<Region> bind(const Instance& instance) {
    arena_.clear();
    for (const int64_t bytes : instance.arena().buffers)
      arena_.push_back(session_->arenas.take(bytes, INT64_MAX));
    std::vector<Region> regions;
    regions.reserve(stage_->plan->plan.slots.size());
    for (int i = 0; const Slot& slot : stage_->plan->plan.slots) {
      const auto [buffer, offset] = instance.arena().places[i];
      const int64_t bytes = instance.bytes(i);
      if (slot.kind == Slot::Kind::temporary) {
        regions.push_back({arena_[buffer].memory, offset, bytes});
      } else if (slot.kind == Slot::Kind::weight) {
        regions.push_back({stage_->plan->weights[i], 0, bytes});
      } else {
        regions.push_back(on_device(
            slot.kind == Slot::Kind::given ? held_.at(slot.key) : held_[slot.key] = {}, bytes));
      }
      ++i;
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
    Held& held = held_.at(value.hash());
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
    if (options_.cancelled && options_.cancelled())
      fail(ErrorKind::cancelled, "the run was cancelled");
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
    for (std::size_t i = 0; i < fetched_.size(); ++i)
      outcome_.outputs.insert_or_assign(declared_outputs()[i].name, fetched_[i]);
    session_->last_run = statistics_;
    finished_ = true;
  }

  std::shared_ptr<Session::State> session_;
  RunOptions options_;
  Timing timing_;
  Cancellation cancellation_;
  Completion<Outcome> done_;

  std::vector<Tensor> inputs_;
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
  std::vector<Tensor> fetched_;      // For each value that it wants, or that its host step reads.
  std::vector<Checked> checked_;     // For each of its checks.
  std::vector<int64_t> cache_rows_;  // See BoundStage::cache_rows.
  int copies_left_ = 0;
  std::exception_ptr copy_error_;
  std::unordered_map<std::size_t, Tensor> presents_;  // Of its caches, by output.
  std::unordered_map<Hash, Tensor> starts_;           // Those that its caches assume.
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
               RunOptions options, Timing timing, Cancellation cancellation,
               Completion<Outcome> done) {
  const auto held = session->device->lock();
  std::make_shared<Run>(session, std::move(options), timing, std::move(cancellation),
                        std::move(done))
      ->start(inputs);
}

void start_profile(const std::shared_ptr<Session::State>& session, const Tensors& inputs,
                   Cancellation cancellation, Completion<std::vector<KernelTime>> done) {
  RunOptions options;
  for (const TensorInfo& output : session->program.model().outputs())
    options.device_outputs.insert(output.name);
  start_run(session, inputs, std::move(options), Timing::each, std::move(cancellation),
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

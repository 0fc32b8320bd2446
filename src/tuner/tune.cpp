// Each round plans the whole model with the next candidate for every problem. So candidates are
// timed with their real neighbours, epilogues and cache contents, and compile side by side.
#include "tuner/tune.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "compiler/tuning_file.h"
#include "core/error.h"
#include "kernels/families.h"
#include "runtime/session.h"

namespace tilewright {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMostRounds = 100;
constexpr std::size_t kSurveyRounds = 12;  // Until the search also tries neighbours of the best.
constexpr int kTimedRuns = 4;
constexpr int kWholeRuns = 8;
/// How long the clock of a GPU that has idled can take to climb.
constexpr std::chrono::milliseconds kClimb{500};
constexpr std::chrono::milliseconds kLongestWait = 2 * kClimb;
constexpr double kSteady = 1.1;  // Of the control's best time.

/// A winner must beat the heuristic's choice by more than the timer's noise.
constexpr double kLeastGain = 0.98;

/// As a share of the largest element. It allows for the rounding of sums in another order.
double tolerance(const SessionOptions& options, DType dtype) {
  return options.precision == Precision::f16 || dtype != f32 ? 3e-2 : 1e-3;
}

bool agrees(const Tensor& actual, const Tensor& expected, double tolerance) {
  if (actual.shape() != expected.shape()) return false;
  if (!is_float(expected.dtype())) return std::ranges::equal(actual.bytes(), expected.bytes());
  const auto at = [dtype = expected.dtype()](std::span<const std::byte> bytes,
                                             int64_t i) -> double {
    if (dtype == f32) return reinterpret_cast<const float*>(bytes.data())[i];
    return constant_at(dtype, &bytes[i * bytes_of(dtype)]).number().value_or(0);
  };
  const std::span<const std::byte> ours = actual.bytes(), theirs = expected.bytes();
  double largest = 0, error = 0;
  for (int64_t i = expected.size(); i-- > 0;) {
    if (!std::isfinite(at(theirs, i))) continue;
    if (!std::isfinite(at(ours, i))) return false;
    largest = std::max(largest, std::fabs(at(theirs, i)));
    error = std::max(error, std::fabs(at(ours, i) - at(theirs, i)));
  }
  return error <= tolerance * largest;
}

double total_time(const std::vector<KernelTime>& kernels) {
  double total = 0;
  for (const KernelTime& kernel : kernels) total += kernel.milliseconds;
  return total;
}

void keep_fastest(std::vector<KernelTime>& kernels, const std::vector<KernelTime>& again) {
  if (kernels.size() != again.size()) kernels = again;
  for (std::size_t i = 0; i < again.size(); ++i)
    kernels[i].milliseconds = std::min(kernels[i].milliseconds, again[i].milliseconds);
}

/// The mean time that a run spends on one of the products or attentions that pose `problem`, over
/// all of its passes. There is none if they only make weights.
std::optional<double> time_of(const std::string& problem, const std::vector<KernelTime>& kernels) {
  double total = 0;
  std::set<std::vector<std::string>> groups;
  for (const KernelTime& kernel : kernels) {
    if (kernel.problem != problem) continue;
    total += kernel.milliseconds;
    groups.insert(kernel.nodes);
  }
  return groups.empty() ? std::nullopt : std::optional(total / std::ssize(groups));
}

SessionOptions untuned(SessionOptions options) {
  options.tuning.clear();
  return options;
}

/// How many of their settings differ.
int distance(const ScheduleText& a, const ScheduleText& b) {
  return (a.tile[0] != b.tile[0]) + (a.tile[1] != b.tile[1]) + (a.tile[2] != b.tile[2]) +
         (a.work != b.work) + (a.slices != b.slices) + (a.split != b.split) +
         (a.stages != b.stages);
}

/// The search for one problem's schedule.
struct Search {
  std::vector<ScheduleText> untried;  ///< The most promising first.
  ScheduleText present = {};
  ScheduleText heuristic = {};
  ScheduleText earlier = {};  ///< The winner in the given tuning, or else the heuristic's choice.
  ScheduleText best = {};
  ScheduleText in_best_round = {};
  double best_milliseconds = INFINITY;

  void consider(const ScheduleText& schedule, double milliseconds) {
    if (milliseconds >= best_milliseconds) return;
    best = schedule;
    best_milliseconds = milliseconds;
  }

  /// Moves on to the most promising candidate, or to that which is `nearest` the best so far.
  void advance(bool nearest) {
    const auto next = std::ranges::min_element(
        untried, {}, [&](const ScheduleText& s) { return nearest ? distance(s, best) : 0; });
    present = next == untried.end() ? best : *next;
    std::erase(untried, present);
  }
};

class Tuner {
 public:
  Tuner(Runner runner, const Device& device, const Model& model, const Tensors& inputs,
        const SessionOptions& options)
      : runner_(runner),
        session_(device, model, options),
        control_(device, model, untuned(options)),
        inputs_(inputs),
        options_(options),
        file_(options.tuning),
        winners_(file_.of(device.info())) {}

  Pending<Tuning> run(const TuneOptions& options) {
    const Clock::time_point start = Clock::now();
    replan();
    expected_ = co_await outputs_of(session_);
    co_await warm_up(std::min<std::chrono::duration<double>>(kClimb, options.budget / 8));
    const double first_round = co_await time_round();
    if (first_round == 0 && !searches_.empty())
      fail(ErrorKind::unsupported, "this device has no timer to tune with");

    std::size_t rounds = 1;
    for (const auto& entry : searches_)
      rounds = std::clamp(entry.second.untried.size() + 1, rounds, kMostRounds);
    double done = 0;
    for (std::size_t round = 1; round < rounds && done < 1; ++round) {
      for (auto& entry : searches_) entry.second.advance(round >= kSurveyRounds && round % 2 == 0);
      replan();
      if (co_await is_right()) co_await time_round();
      done = std::max((Clock::now() - start) / options.budget,
                      static_cast<double>(round + 1) / static_cast<double>(rounds));
      if (options.progress) options.progress(std::min(done, 1.0));
    }

    for (auto& [problem, search] : searches_) {
      if (const auto time = time_of(problem, untuned_))
        search.consider(search.heuristic, *time * kLeastGain);
    }
    const Finalist winner = co_await play_off();
    for (const auto& [problem, search] : searches_) winners_[problem] = search.*winner;
    result_.text = file_.contents();
    co_return result_;
  }

 private:
  using Finalist = ScheduleText Search::*;  ///< One schedule for each problem.

  void replan() {
    const auto held = session_.state()->device->lock();
    Program& program = session_.state()->program;
    program.replan([this, &program](const Problem& problem) {
      const std::string key = tuning_key(problem);
      if (key.empty()) return candidates(problem, program.target()).front();
      const auto [entry, is_new] = searches_.try_emplace(key);
      if (is_new) entry->second = begin_search(problem, program.target());
      // Products that share a key may differ in what they can run. As with a stored winner, one
      // that cannot run the schedule keeps the heuristic's.
      const Schedule present = schedule_from(entry->second.present, problem);
      return why_invalid(present, problem, program.target().caps)
                 ? candidates(problem, program.target()).front()
                 : present;
    });
  }

  /// It starts at the heuristic's choice, and goes on to any earlier winner.
  Search begin_search(const Problem& problem, const Target& target) const {
    Search search;
    for (const Schedule& schedule : candidates(problem, target))
      search.untried.push_back(text_of(schedule));
    search.advance(false);
    search.heuristic = search.earlier = search.best = search.in_best_round = search.present;
    if (const auto stored = stored_winner(winners_, problem, target.caps))
      search.earlier = text_of(*stored);
    if (search.earlier != search.heuristic)
      search.untried.insert(search.untried.begin(), search.earlier);
    return search;
  }

  Pending<Tensors> outputs_of(const Session& session) const {
    return runner_.run(session, inputs_, {.seed = 0});
  }

  Pending<double> device_time(const Session& session) const {
    co_await outputs_of(session);
    co_return session.statistics().device_milliseconds;
  }

  Pending<bool> is_right() const {
    const Tensors outputs = co_await outputs_of(session_);
    co_return std::ranges::all_of(outputs, [&](const auto& output) {
      return agrees(output.second, expected_.at(output.first),
                    tolerance(options_, output.second.dtype()));
    });
  }

  /// The control must have seen the clock at its highest, or it cannot tell when that has dropped.
  Pending<bool> warm_up(std::chrono::duration<double> duration) {
    bool steady = co_await control_is_steady();
    for (const Clock::time_point start = Clock::now(); Clock::now() - start < duration;)
      steady = co_await control_is_steady();
    co_return steady;
  }

  Pending<bool> control_is_steady() {
    const std::vector<KernelTime> kernels = co_await runner_.profile(control_, inputs_);
    keep_fastest(untuned_, kernels);
    best_control_milliseconds_ = std::min(best_control_milliseconds_, total_time(kernels));
    co_return total_time(kernels) <= kSteady* best_control_milliseconds_;
  }

  /// A GPU can be several times slower for a while, as when it has idled. So the control runs in
  /// turn with the present schedules, until it has been up to speed for several runs. That also
  /// gives the heuristic's choices many chances.
  Pending<std::vector<KernelTime>> profile_at_speed() {
    const Clock::time_point deadline = Clock::now() + kLongestWait;
    std::vector<KernelTime> kernels;
    for (int run = 0; run < kTimedRuns;) {
      keep_fastest(kernels, co_await runner_.profile(session_, inputs_));
      // If the GPU stays slow, as a hot one does, its present speed becomes the standard.
      if (Clock::now() > deadline) best_control_milliseconds_ = INFINITY;
      if (co_await control_is_steady()) ++run;
    }
    co_return kernels;
  }

  /// Times the present schedules, and returns the total.
  Pending<double> time_round() {
    const std::vector<KernelTime> kernels = co_await profile_at_speed();
    const bool is_best_round = total_time(kernels) < best_round_milliseconds_;
    if (is_best_round) best_round_milliseconds_ = total_time(kernels);
    for (auto& [problem, search] : searches_) {
      if (is_best_round) search.in_best_round = search.present;
      const std::optional<double> time = time_of(problem, kernels);
      if (!time) continue;
      result_.trials.push_back({problem, to_string(search.present), *time});
      search.consider(search.present, *time);
    }
    co_return total_time(kernels);
  }

  /// The time of a whole run with the present schedules, as a share of the control's.
  Pending<double> share_of_control() {
    co_await profile_at_speed();
    double present = INFINITY, control = INFINITY;
    for (int run = 0; run < kWholeRuns; ++run) {
      control = std::min(control, co_await device_time(control_));
      present = std::min(present, co_await device_time(session_));
    }
    result_.untuned_milliseconds = std::min(result_.untuned_milliseconds, control);
    co_return present / control;
  }

  /// Timing a dispatch alone adds to its cost, which flatters schedules that have fewer of them. So
  /// the finalists are compared in whole runs.
  Pending<Finalist> play_off() {
    result_.untuned_milliseconds = co_await device_time(control_);
    Finalist leader = &Search::heuristic;
    double least_share = 1;
    for (const Finalist rival : {&Search::earlier, &Search::best, &Search::in_best_round}) {
      const auto same = [&](const auto& entry) {
        return entry.second.*rival == entry.second.*leader;
      };
      if (std::ranges::all_of(searches_, same)) continue;
      for (auto& [problem, search] : searches_) search.present = search.*rival;
      replan();
      // Winners of different rounds may round differently together, and tip an ArgMax.
      if (!co_await is_right()) continue;
      const double share = co_await share_of_control();
      if (share < least_share) {
        leader = rival;
        least_share = share;
      }
    }
    result_.tuned_milliseconds = least_share * result_.untuned_milliseconds;
    co_return leader;
  }

  Runner runner_;
  Session session_;
  Session control_;                  // It keeps the heuristic's schedules.
  std::vector<KernelTime> untuned_;  // The least time of each of its kernels.
  double best_control_milliseconds_ = INFINITY;
  double best_round_milliseconds_ = INFINITY;
  const Tensors& inputs_;
  const SessionOptions& options_;
  TuningFile file_;
  Winners& winners_;  // Its section for this device.
  Tensors expected_;
  std::map<std::string, Search> searches_;
  Tuning result_;
};

Pending<Tensors> wait_for_run(const Session& session, const Tensors& inputs,
                              const RunOptions& options) {
  co_return session.run(inputs, options);
}

Pending<std::vector<KernelTime>> wait_for_profile(const Session& session, const Tensors& inputs) {
  co_return session.profile(inputs);
}

}  // namespace

Pending<Tuning> start_tuning(Runner runner, Device device, Model model, Tensors inputs,
                             SessionOptions session, TuneOptions options) {
  if (session.baseline || !session.schedule.empty()) {
    fail(ErrorKind::invalid_input,
         "tuning chooses the schedules, so it cannot be given one, or the baseline");
  }
  Tuner tuner(runner, device, model, inputs, session);
  co_return co_await tuner.run(options);
}

Tuning tune(const Device& device, const Model& model, const Tensors& inputs,
            const SessionOptions& session, const TuneOptions& options) {
  Tensors uploaded;
  for (const auto& [name, tensor] : inputs) uploaded.emplace(name, device.upload(tensor));
  const Runner waiting{.run = wait_for_run, .profile = wait_for_profile};
  return start_tuning(waiting, device, model, std::move(uploaded), session, options).take();
}

}  // namespace tilewright

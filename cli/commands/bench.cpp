#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>

#include "commands/commands.h"
#include "commands/first_run.h"
#include "commands/inputs.h"
#include "commands/json.h"
#include "commands/outputs.h"
#include "report.h"

namespace tilewright::cli {
namespace {

/// Calls `function`, and adds the time that it took to `milliseconds`.
template <class Function>
auto timed(double& milliseconds, Function function) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  auto result = function();
  milliseconds += std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  return result;
}

/// Times are in milliseconds.
struct Measurements {
  double open = 0;
  double load = 0;
  double first_run = 0;
  double all_runs = 0;
  std::vector<double> latency;
  std::vector<double> device;
  std::vector<double> planning;

  double runs_per_second() const { return 1000.0 * static_cast<double>(latency.size()) / all_runs; }
};

/// Times `count` runs, which `threads` share, and returns the outputs of the last.
Tensors repeat(const Session& session, const Tensors& inputs, int count, int threads,
               Measurements& times) {
  times.latency = times.device = times.planning = std::vector<double>(count);
  Tensors last;
  std::atomic<int> started = 0;
  const auto work = [&] {
    for (int i = started++; i < count; i = started++) {
      Tensors outputs = timed(times.latency[i], [&] { return session.run(inputs); });
      const SessionStatistics statistics = session.statistics();
      times.device[i] = statistics.device_milliseconds;
      times.planning[i] = statistics.planning_milliseconds;
      if (i + 1 == count) last = std::move(outputs);
    }
  };
  std::vector<std::future<void>> others(threads - 1);
  for (std::future<void>& other : others) other = std::async(std::launch::async, work);
  work();
  for (std::future<void>& other : others) other.get();
  return last;
}

/// How long the clock of a GPU that has idled can take to climb.
constexpr double kClimbMilliseconds = 400;

void warm_up(const Session& session, const Tensors& inputs, const BenchCommand& command,
             double least_milliseconds) {
  if (command.warmups == 0) return;
  Measurements times;
  do {
    timed(times.all_runs, [&] {
      return repeat(session, inputs, command.warmups * command.in_flight, command.in_flight, times);
    });
  } while (times.all_runs < least_milliseconds);
}

void pin(const Device& device, Tensors& inputs) {
  for (auto& [name, tensor] : inputs) {
    Tensor pinned = device.pinned_tensor(tensor.dtype(), tensor.shape());
    tensor.copy_to(pinned.bytes());
    tensor = std::move(pinned);
  }
}

void print_json(const Measurements& times, const Device& device, const Tensors& inputs,
                const SessionStatistics& statistics) {
  Json shapes = Json::object();
  for (const auto& [name, tensor] : inputs) shapes[name] = tensor.shape();
  fmt::println("{}", json_line({{"version", kJsonVersion},
                                {"backend", to_string(device.info().backend)},
                                {"device", device.info().name},
                                {"driver", device.info().driver},
                                {"software", device.info().software},
                                {"inputs", shapes},
                                {"runs", times.latency.size()},
                                {"latency_ms", median(times.latency)},
                                {"fastest_ms", std::ranges::min(times.latency)},
                                {"slowest_ms", std::ranges::max(times.latency)},
                                {"runs_per_second", times.runs_per_second()},
                                {"device_ms", median(times.device)},
                                {"planning_ms", median(times.planning)},
                                {"open_ms", times.open},
                                {"load_ms", times.load},
                                {"first_answer_ms", times.load + times.first_run},
                                {"peak_memory_bytes", device.peak_memory()},
                                {"dispatches", statistics.dispatches},
                                {"pipelines", statistics.pipelines},
                                {"programs", statistics.programs}}));
}

void print_text(const Measurements& times, const Device& device, const Tensors& inputs,
                const SessionStatistics& statistics) {
  fmt::println("device        {}", describe(device.info()));
  for (const auto& [name, tensor] : inputs) {
    fmt::println("input         {}  {}", printable(name), describe(tensor));
  }
  fmt::println("latency       {:.3f} ms host to host, the median of {} runs ({:.3f} to {:.3f})",
               median(times.latency), times.latency.size(), std::ranges::min(times.latency),
               std::ranges::max(times.latency));
  fmt::println("throughput    {:.1f} runs a second", times.runs_per_second());
  if (const double on_device = median(times.device); on_device > 0) {
    fmt::println("device time   {:.3f} ms", on_device);
  }
  fmt::println("planning      {:.3f} ms a run", median(times.planning));
  fmt::println("dispatches    {}, of {} pipelines", statistics.dispatches, statistics.pipelines);
  fmt::println("first answer  {:.0f} ms, of which {:.0f} to load, after {:.0f} to open the device",
               times.load + times.first_run, times.load, times.open);
  fmt::println("peak memory   {:.1f} MiB", static_cast<double>(device.peak_memory()) / (1 << 20));
}

}  // namespace

int execute(const BenchCommand& command) {
  const EngineOptions& engine = command.model.engine;
  Measurements times;
  const Model model = timed(times.load, [&] { return Model::load(command.model.path); });
  require_outputs_fit(command.output, model);
  Tensors inputs = read_or_make_inputs(model, command.model);
  const Device device = timed(times.open, [&] { return open_device(engine.device); });
  if (!command.pageable) pin(device, inputs);
  const Session session = timed(times.load, [&] { return Session(device, model, engine.session); });

  timed(times.first_run, [&] { return first_run(session, inputs); });
  warm_up(session, inputs, command, device.info().software ? 0 : kClimbMilliseconds);
  const Tensors outputs = timed(times.all_runs, [&] {
    return repeat(session, inputs, command.runs, command.in_flight, times);
  });
  write_outputs(command.output, outputs);

  (command.json ? print_json : print_text)(times, device, inputs, session.statistics());
  return 0;
}

}  // namespace tilewright::cli

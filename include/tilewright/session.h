#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tilewright/device.h"
#include "tilewright/limits.h"
#include "tilewright/model.h"
#include "tilewright/tensor.h"

namespace tilewright {

enum class Precision : std::uint8_t {
  f32,  ///< As the model is written.
  f16,  ///< f32 weights and activations are stored, and multiplied, as f16. Sums stay f32.
};

struct SessionOptions {
  Precision precision = Precision::f32;

  /// Nodes whose operands and results stay f32 under Precision::f16.
  std::set<std::string> f32_nodes = {};

  /// Fixes named dimensions. Shaders for a fixed size are a little faster.
  std::map<std::string, std::int64_t> dims = {};

  /// The textbook schedule, with one dispatch per operator: the yardstick of the benchmarks.
  bool baseline = false;

  /// One schedule for every matrix product and convolution, such as
  /// "registers tile=64x64x16 work=4x4 split=2". One that cannot run is refused with the reason.
  std::string schedule = {};

  /// What `tune` returned. It is ignored on any other device or driver.
  std::string tuning = {};

  /// Computes f64 in f32 where it cannot be exact, rather than refusing it.
  bool narrow_f64 = false;

  Limits limits = {};
};

struct RunOptions {
  /// Outputs that stay on the device, to be the inputs of a later run.
  std::set<std::string> device_outputs = {};

  /// For the random operators. By default each run has a new one.
  std::optional<std::uint64_t> seed = {};

  /// Asked before each submission to the device. True ends the run with ErrorKind::cancelled.
  std::function<bool()> cancelled = {};
};

/// The time of one dispatch, measured on the device.
struct KernelTime {
  std::vector<std::string> nodes;  ///< The model's nodes that it computes.
  std::string kernel;              ///< Its kind, sizes and schedule, in words.
  double milliseconds = 0;

  /// What a tuning calls the product or attention that it helps to compute. Others have none.
  std::string problem = {};
};

struct ShaderText {
  std::string name;  ///< Safe as a file name, and with the language's extension.
  std::string source;
};

struct SessionStatistics {
  std::int64_t programs = 0;         ///< Times that the model, or a stage of it, was planned.
  std::int64_t pipelines = 0;        ///< Shaders that the device was asked to compile.
  std::int64_t dispatches = 0;       ///< In the last run.
  double device_milliseconds = 0;    ///< Of the last run, less copies; 0 if there is no timer.
  double planning_milliseconds = 0;  ///< The host's work to fit the last run to its shapes.
};

/// A model on a device. Copies share it, and any number of threads may run it at once.
class TILEWRIGHT_API Session {
 public:
  using Shapes = std::map<std::string, std::vector<std::int64_t>, std::less<>>;

  Session(const Device& device, const Model& model, const SessionOptions& options = {});

  const Model& model() const;

  /// Runs the model and returns every output. The first run with new shapes may compile shaders.
  Tensors run(const Tensors& inputs, const RunOptions& options = {}) const;

  /// Returns at once. The inputs must not be changed until the future is ready.
  std::future<Tensors> run_async(Tensors inputs, RunOptions options = {}) const;

  /// The same with no thread, for an event loop or a page.
  void run(const Tensors& inputs, RunOptions options, Completion<Tensors> done) const;

  /// Plans and compiles for inputs of these shapes, so that their first run is quick. An input
  /// whose shape the model fixes may be left out. Stages that depend on data still wait for a run.
  void prepare(const Shapes& shapes = {}) const;
  void prepare(const Shapes& shapes, std::function<void(std::exception_ptr error)> done) const;

  /// Runs the model with its dispatches timed one at a time.
  std::vector<KernelTime> profile(const Tensors& inputs) const;
  void profile(const Tensors& inputs, Completion<std::vector<KernelTime>> done) const;

  /// The shaders of everything that has been planned so far.
  std::vector<ShaderText> shaders() const;

  SessionStatistics statistics() const;

  struct TILEWRIGHT_PRIVATE State;
  const std::shared_ptr<State>& state() const { return state_; }

 private:
  std::shared_ptr<State> state_;
};

}  // namespace tilewright

// The command line's grammar.
#include "command_line.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdio>

#include "commands/commands.h"
#include "formats/files.h"
#include "report.h"
#include "tilewright/utf8.h"

namespace tilewright::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

/// An option whose value is the name of one of `choices`.
template <class Target, class T>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Target& target,
                        const std::map<std::string, T>& choices, const std::string& help) {
  const auto choose = [&target, choices](const std::string& word) { target = choices.at(word); };
  return app.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(choices));
}

/// An option that takes one value each time that it is given.
template <class Function>
CLI::Option* add_repeated(CLI::App& app, const std::string& name, Function take,
                          const std::string& help) {
  return app.add_option_function<std::string>(name, take, help)->trigger_on_parse();
}

CLI::Option* add_path(CLI::App& app, const std::string& name, std::filesystem::path& path,
                      const std::string& help) {
  const auto take = [&path](const std::string& word) { path = path_from_utf8(word); };
  return app.add_option_function<std::string>(name, take, help);
}

CLI::Option* add_paths(CLI::App& app, const std::string& name,
                       std::vector<std::filesystem::path>& paths, const std::string& help) {
  const auto take = [&paths](const std::vector<std::string>& words) {
    for (const std::string& word : words) paths.push_back(path_from_utf8(word));
  };
  return app.add_option_function<std::vector<std::string>>(name, take, help);
}

void add_device(CLI::App& app, DeviceOptions& options) {
  const std::map<std::string, Backend> backends = {
      {"vulkan", Backend::vulkan}, {"webgpu", Backend::webgpu}, {"gles", Backend::gles}};
  add_choice(app, "--backend", options.backend, backends,
             "The graphics interface (default: the best)");
  app.add_option("--device", options.index, "The device's number in `tilewright devices`");
}

std::pair<std::string, std::int64_t> parse_dim(const std::string& argument) {
  const std::size_t equals = argument.rfind('=');
  if (equals != std::string::npos && equals > 0) {
    std::int64_t size = -1;
    const char* end = argument.data() + argument.size();
    const bool whole = std::from_chars(argument.data() + equals + 1, end, size).ptr == end;
    if (whole && size >= 0) return {argument.substr(0, equals), size};
  }
  throw CLI::ValidationError("--dim", "expected NAME=SIZE, such as batch=8, but got " + argument);
}

void add_limits(CLI::App& app, EngineOptions& options) {
  const auto add = [&](const std::string& name, auto& limit, const std::string& help) {
    return app.add_option(name, limit, help)->group("Limits")->check(CLI::PositiveNumber);
  };
  Limits& limits = options.session.limits;
  add("--limit-trips", limits.trips, "Of one loop")->capture_default_str();
  add("--limit-planned-trips", limits.planned_trips, "Of one whose body is planned for each")
      ->capture_default_str();
  add("--limit-nodes", limits.nodes, "With such trips and calls expanded")->capture_default_str();
  add("--limit-memory", options.device.memory_limit, "On the device, such as 2GiB")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->type_name("SIZE");
}

void add_engine(CLI::App& app, EngineOptions& options) {
  SessionOptions& session = options.session;
  add_device(app, options.device);
  const std::map<std::string, Precision> precisions = {{"f32", Precision::f32},
                                                       {"f16", Precision::f16}};
  add_choice(app, "--precision", session.precision, precisions,
             "f16 stores and multiplies f32 tensors as f16 (default: f32)");
  const auto hold_node = [&session](const std::string& name) { session.f32_nodes.insert(name); };
  add_repeated(app, "--f32-node", hold_node, "Keep a node in f32 under --precision f16")
      ->type_name("NAME");
  const auto fix_dim = [&session](const std::string& argument) {
    const auto [name, size] = parse_dim(argument);
    session.dims[name] = size;
  };
  add_repeated(app, "--dim", fix_dim, "Fix a named dimension")->type_name("NAME=SIZE");
  app.add_flag("--baseline", session.baseline, "Use the textbook schedule, with no fusion");
  app.add_option("--schedule", session.schedule, "One schedule for every product and convolution");
  app.add_flag("--narrow-f64", session.narrow_f64, "Compute f64 in f32 where it cannot be exact");
  add_limits(app, options);
}

void add_tuning(CLI::App& app, EngineOptions& options) {
  const auto read = [&options](const std::string& path) {
    options.session.tuning = read_text(path_from_utf8(path));
  };
  app.add_option_function<std::string>("--tuning", read, "Use what `tilewright tune` wrote")
      ->type_name("FILE");
}

void add_picture(CLI::App& app, PictureOptions& options) {
  const std::map<std::string, Fit> fits = {
      {"crop", Fit::crop}, {"pad", Fit::pad}, {"stretch", Fit::stretch}};
  CLI::Option* resize =
      add_choice(app, "--resize", options.resize, fits, "Fit pictures to their inputs")
          ->group("Pictures");
  const auto add_list = [&](const std::string& name, std::vector<double>& list,
                            const std::string& help) {
    return app.add_option(name, list, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->group("Pictures");
  };
  const auto set_size = [&options](const std::pair<int, int>& size) {
    options.size = {size.first, size.second};
  };
  app.add_option_function<std::pair<int, int>>("--size", set_size,
                                               "The size for --resize, if the model leaves it open")
      ->delimiter('x')
      ->check(CLI::PositiveNumber)
      ->needs(resize)
      ->option_text("WIDTHxHEIGHT")
      ->group("Pictures");
  add_list("--mean", options.mean, "Subtract this from values of 0 to 1")->option_text("R,G,B");
  add_list("--std", options.deviation, "Then divide by this")
      ->check(CLI::PositiveNumber)
      ->option_text("R,G,B");
}

void add_model(CLI::App& app, ModelOptions& options) {
  add_path(app, "model", options.path, "An ONNX file")->required()->type_name("FILE");
  const auto add_input = [&options](const std::string& file) { options.inputs.push_back(file); };
  add_repeated(app, "-i,--input", add_input, "An input: .npy, .npz, ONNX .pb, PNG or JPEG")
      ->type_name("[NAME=]FILE");
  add_engine(app, options.engine);
  add_picture(app, options.picture);
}

void add_output(CLI::App& app, std::filesystem::path& output) {
  add_path(app, "-o,--output", output, "Write the outputs as .npz, or the only one as .npy")
      ->type_name("FILE");
}

void add_count(CLI::App& app, const std::string& name, int& count, int least,
               const std::string& help, int most = 100'000'000) {
  app.add_option(name, count, help)->check(CLI::Range(least, most))->capture_default_str();
}

void add_budget(CLI::App& app, double& seconds) {
  app.add_option("--budget", seconds, "Seconds after which no new round starts")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
}

void add_options(CLI::App& app, RunCommand& command) {
  add_model(app, command.model);
  add_tuning(app, command.model.engine);
  add_output(app, command.output);
  app.add_option("--seed", command.seed, "For the random operators (default: a new one)");
  CLI::Option* top = app.add_option("--top", command.top, "Print this many of the best classes")
                         ->check(CLI::PositiveNumber);
  add_path(app, "--labels", command.labels, "The classes' names, one a line")
      ->type_name("FILE")
      ->needs(top);
}

void add_options(CLI::App& app, CheckCommand& command) {
  add_paths(app, "folders", command.folders, "Each holds model.onnx and test_data_set_N folders")
      ->required()
      ->type_name("DIR");
  add_engine(app, command.engine);
  add_tuning(app, command.engine);
  app.add_option("--rtol", command.rtol, "Relative tolerance (default: data.json's, or 1e-3)");
  app.add_option("--atol", command.atol, "Absolute tolerance (default: data.json's, or 1e-7)");
  app.add_option("--cosine", command.cosine, "Require this cosine similarity of floats instead");
  app.add_flag("--json", command.json, "Print one JSON object a line");
}

void add_options(CLI::App& app, BenchCommand& command) {
  add_model(app, command.model);
  add_tuning(app, command.model.engine);
  add_output(app, command.output);
  add_count(app, "--runs", command.runs, 1, "Timed runs");
  add_count(app, "--warmups", command.warmups, 0,
            "Untimed runs after the first, for each in flight", 1'000'000);
  add_count(app, "--in-flight", command.in_flight, 1, "Runs at a time, each from its own thread",
            64);
  app.add_flag("--pageable", command.pageable, "Keep the inputs in ordinary, not pinned, memory");
  app.add_flag("--json", command.json, "Print JSON");
}

void add_options(CLI::App& app, ProfileCommand& command) {
  add_model(app, command.model);
  add_tuning(app, command.model.engine);
  add_count(app, "--runs", command.runs, 1, "Runs to take the median of");
  add_path(app, "--trace", command.trace, "Write a trace for Perfetto")->type_name("OUT.json");
  app.add_flag("--json", command.json, "Print JSON");
}

void add_options(CLI::App& app, TuneCommand& command) {
  add_model(app, command.model);
  add_path(app, "-o,--output", command.output, "Write the winners, or add them to this file")
      ->required()
      ->type_name("FILE");
  add_budget(app, command.budget);
  app.add_flag("--json", command.json, "Print JSON, with every trial");
}

void add_options(CLI::App& app, CalibrateCommand& command) {
  add_device(app, command.device);
  add_path(app, "-o,--output", command.output, "Write the trials")
      ->required()
      ->type_name("OUT.json");
  add_budget(app, command.budget);
}

void add_options(CLI::App& app, FitCommand& command) {
  add_paths(app, "trials", command.files, "What `calibrate` or `tune --json` wrote, on one GPU")
      ->required()
      ->type_name("FILE");
  app.add_option("--target", command.target, "The GPU's family, from `devices --targets`")
      ->required()
      ->type_name("NAME");
  app.add_option("--compute-units", command.compute_units,
                 "How many the GPU has (default: what `calibrate` found, or the target's)")
      ->check(CLI::PositiveNumber);
}

void add_options(CLI::App& app, InspectCommand& command) {
  add_model(app, command.model);
  add_tuning(app, command.model.engine);
  add_path(app, "--shaders", command.shaders, "Write the model's shaders")->type_name("DIR");
  app.add_option("--target", command.target,
                 "Compile, with no device, for one of `tilewright devices --targets`")
      ->type_name("NAME")
      ->excludes("--backend", "--device", "--tuning");
}

void add_options(CLI::App& app, DevicesCommand& command) {
  add_device(app, command.device);
  CLI::Option* check = app.add_flag(
      "--check", command.check, "Compare one device's kernels with plain loops, and time a few");
  app.get_option("--device")->needs(check);
  app.add_flag("--json", command.json, "Print the check's report as JSON")->needs(check);
  app.add_flag("--targets", command.targets, "List the GPUs that `inspect --target` knows instead")
      ->excludes("--backend", "--check");
}

template <class Command>
void add_command(CLI::App& app, const std::string& name, int& status, const std::string& help) {
  CLI::App& subcommand = *app.add_subcommand(name, help);
  const auto command = std::make_shared<Command>();
  add_options(subcommand, *command);
  subcommand.callback([command, &status] { status = execute(*command); });
}

int parse_and_execute(int argc, const char* const* argv) {
  CLI::App app("Runs ONNX models on any GPU.", "tilewright");
  app.set_version_flag("--version", "tilewright " TILEWRIGHT_VERSION);
  app.allow_windows_style_options(false);  // A path may start with a slash on Windows too.
  app.require_subcommand(0, 1);
  int status = 0;
  add_command<RunCommand>(app, "run", status, "Run a model once");
  add_command<CheckCommand>(app, "check", status, "Run ONNX test folders and compare the outputs");
  add_command<BenchCommand>(app, "bench", status, "Measure latency, load time and memory");
  add_command<ProfileCommand>(app, "profile", status, "Measure the time of each kernel");
  add_command<TuneCommand>(app, "tune", status, "Search for the fastest schedules");
  add_command<CalibrateCommand>(app, "calibrate", status, "Time trials for the cost model");
  add_command<FitCommand>(app, "fit", status, "Fit the cost model's rates to trials");
  add_command<InspectCommand>(app, "inspect", status, "Describe a model, or write its shaders");
  add_command<DevicesCommand>(app, "devices", status, "List this machine's devices, or check one");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  if (!app.get_subcommands().empty()) return status;
  std::fputs(app.help().c_str(), stderr);
  return kWrongUsage;
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  try {
    return parse_and_execute(argc, argv);
  } catch (const std::exception& error) {
    note(error.what());
    return kFailure;
  }
}

}  // namespace tilewright::cli

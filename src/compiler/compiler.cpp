#include "compiler/compiler.h"

#include <utility>

#include "compiler/scheduler.h"
#include "core/error.h"
#include "graph/fusion/doubles.h"
#include "graph/ops/shapes.h"
#include "target/bindings.h"

namespace tilewright {
namespace {

/// An input of up to this many elements is read whole on the host, in place of a view of it that
/// the device would compute.
constexpr int64_t kSmallInput = 64;

/// What to read back in order to know `value`. A small input is on the host already, so it serves
/// for any view of it.
Value cheapest_source(const Value& value, const ReadBack& read_back) {
  Value source = value;
  while (is_view(source)) source = Value(source->inputs[0]);
  const bool serves = source->primitive == Primitive::input && !read_back.contains(source.hash()) &&
                      source.size().is_constant() && source.size() <= kSmallInput;
  return serves ? source : value;
}

}  // namespace

Compiler::Compiler(Model model, Target target, const DeviceInfo& device,
                   const SessionOptions& options)
    : model_(std::move(model)),
      signature_(model_, options.dims),
      limits_(options.limits),
      target_(std::move(target)),
      fusion_{.half = options.precision == Precision::f16,
              .f32_nodes = options.f32_nodes,
              .across_operators = !options.baseline,
              .around_vectors = !options.baseline && options.schedule.empty()},
      choose_(scheduler(options, device, target_)) {
  target_.caps.narrow_f64 = options.narrow_f64;
  model_.state().require_unchanged();
  if (const auto missing = model_.unsupported_operators(); !missing.empty()) {
    fail(ErrorKind::unsupported, "the model uses operators that are not supported: {}",
         join(missing));
  }
  for (const std::string& name : options.f32_nodes) {
    if (model_.state().has_node(name)) continue;
    fail(ErrorKind::invalid_input, "the model has no node \"{}\" to keep in f32", name);
  }
}

CompiledStage Compiler::compile(const Stage* previous, const std::vector<int64_t>& symbols,
                                const IsLoaded& is_loaded) {
  model_.state().require_unchanged();
  symbols_.begin(symbols);
  Stage stage = start_stage(previous);

  const ReadBack& read_back = stage.history.read_back();
  Stop stop = stage.tracer->advance(read_back);
  if (previous != nullptr) stop.checks = joined(previous->put_off, stop.checks);
  if (add_host_step(stage, stop)) {
    stage.guards = symbols_.guards();
    return {std::move(stage), Plan()};
  }
  if (stop.wanted.empty() && target_.caps.workgroups) place_caches(stage, stop);
  for (const Value& value : stop.wanted) {
    stage.wanted.push_back(cheapest_source(value, read_back));
    stage.wanted.back().size().fixed();
    stop.live.push_back(value);
  }
  if (stop.wanted.empty()) {
    stage.wanted = std::exchange(stop.live, {});
    stage.tracer.reset();
  }
  Values results = stage.wanted;
  for (const IndexCheck& check : stop.checks) {
    results.push_back(stage.checks.emplace_back(check).source());
  }
  for (const InPlaceCache& cache : stage.caches) {
    if (cache.is_assumed()) results.push_back(cache.update.starts);
  }
  Plan plan = make_plan({target_, fusion_, choose_, is_loaded, stage.caches, read_back}, results,
                        stop.live, stage.carried);
  stage.guards = symbols_.guards();
  return {std::move(stage), std::move(plan)};
}

/// If what `stop` needs includes f64 that only the host can compute, that is all of this stage. The
/// next one finds the tracer where it is now.
bool Compiler::add_host_step(Stage& stage, Stop& stop) const {
  Values needed = stop.wanted.empty() ? stop.live : stop.wanted;
  for (const IndexCheck& check : stop.checks) needed.push_back(check.indices);
  const ReadBack& read_back = stage.history.read_back();
  const Values doubles = doubles_for_each_run(needed, stage.carried, read_back, target_.caps);
  if (doubles.empty()) return false;
  stage.host_step.emplace(doubles, read_back);
  stage.put_off = std::move(stop.checks);
  for (const Value& value : doubles) stage.carried.insert(value.hash());
  return true;
}

/// The model has ended at `stop`. One more stage may follow, to learn where caches are written.
void Compiler::place_caches(Stage& stage, Stop& stop) {
  Values checked;
  for (const IndexCheck& check : stop.checks) checked.push_back(check.indices);
  CacheSearch search = find_caches({stage.arguments, stop.live, checked, stage.carried,
                                    stage.history.read_back(), chunk_bytes(target_.caps)},
                                   signature_, symbols_);
  stop.wanted = std::move(search.wanted);
  if (stop.wanted.empty()) stage.caches = std::move(search.caches);
}

Stage Compiler::start_stage(const Stage* previous) {
  Stage stage;
  stage.symbol_count = static_cast<int>(symbols_.values().size());
  if (previous == nullptr) {
    stage.arguments = signature_.arguments(symbols_);
    stage.tracer = model_.state().trace(stage.arguments, limits_);
    return stage;
  }
  stage.arguments = previous->arguments;
  stage.tracer = previous->tracer->clone();
  stage.carried = previous->carried;
  ReadBack latest;
  for (int next = previous->symbol_count; const Value& value : previous->wanted) {
    latest[value.hash()] = elements_from(value, symbols_, next);
  }
  stage.history = previous->history.extended(latest);
  return stage;
}

ShaderText shader_text(const Shader& shader, std::size_t number, Language language) {
  const std::string_view extension = language == Language::glsl450 ? "comp"
                                     : language == Language::wgsl  ? "wgsl"
                                                                   : "frag";
  return {text("{:03}_{}.{}", number, shader.name, extension), shader.source};
}

}  // namespace tilewright

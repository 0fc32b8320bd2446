#include "page_gpu.h"

#include <emscripten/bind.h>

#include "core/error.h"
#include "target/family.h"

namespace tilewright::web {
namespace {

/// The number of something that a driver has made. What the page has lent has no driver.
template <class Base>
struct Handle final : Base {
  Handle(val its_driver, const val& its_id) : driver(std::move(its_driver)), id(its_id.as<int>()) {}
  ~Handle() override {
    if (!driver.isNull()) driver.call<void>("destroy", id);
  }

  val driver;
  int id;
};

template <class Base>
int unwrap(const Base& resource) {
  return static_cast<const Handle<Base>&>(resource).id;
}

std::shared_ptr<Buffer> wrap_buffer(const val& driver, const val& id, int64_t bytes) {
  auto wrapper = std::make_shared<Handle<Buffer>>(driver, id);
  wrapper->bytes = bytes;
  return wrapper;
}

/// What the driver calls, once, when slow work is over.
struct Continuation {
  std::function<void(std::exception_ptr error, const val& result)> next;

  void resume(const val& failure, const val& result) const { next(from_failure(failure), result); }
};

DriverApi driver_api_from(const val& facts) {
  if (facts["onMetal"].isTrue()) return DriverApi::metal;
  return facts["onDirect3d"].isTrue() ? DriverApi::direct3d : DriverApi::unknown;
}

/// Those whose types kernels have a use for.
std::vector<MatrixMultiply> matrices_from(const val& configs) {
  std::vector<MatrixMultiply> products;
  if (configs.isUndefined()) return products;
  for (const val& config : elements(configs)) {
    const MatrixShape shape{config["m"].as<int>(), config["n"].as<int>(), config["k"].as<int>()};
    const auto types = config["types"].as<std::string>();
    if (types == "f16:f32") products.push_back({shape, f16, f32});
    if (types == "i8:i32") products.push_back({shape, i8, i32});
  }
  return products;
}

DeviceFacts facts_from(const val& device) {
  const auto count = [](const val& number) { return number.isUndefined() ? 0 : size_from(number); };
  const val facts = device["facts"];
  const val limits = facts["limits"];
  return {
      .backend = device["backend"].as<std::string>() == "webgpu" ? Backend::webgpu : Backend::gles,
      .driver_api = driver_api_from(facts),
      .vendor = facts["vendor"].as<std::string>(),
      .name = device["name"].as<std::string>(),
      .kind = facts["fallbackAdapter"].isTrue() ? GpuKind::software : GpuKind::other,
      .limits = {.invocations = count(limits["invocations"]),
                 .groups = count(limits["groups"]),
                 .shared_bytes = count(limits["sharedBytes"]),
                 .bindings = count(limits["bindings"]),
                 .binding_bytes = count(limits["bindingBytes"]),
                 .buffer_bytes = count(limits["bufferBytes"]),
                 .offset_alignment = count(limits["offsetAlignment"]),
                 .texture_side = count(limits["textureSide"]),
                 .render_targets = count(limits["renderTargets"])},
      .subgroups = {.supported = facts["subgroups"].isTrue(),
                    .min_size = static_cast<int>(count(facts["minSubgroupSize"])),
                    .max_size = static_cast<int>(count(facts["maxSubgroupSize"])),
                    .can_pin = facts["canPinSubgroups"].isTrue()},
      .matrices = matrices_from(facts["matrices"]),
      .float16 = facts["float16"].isTrue(),
      .int8 = true,  // A matrix of bytes needs no feature of its own.
      .packed_dot = facts["packedDot"].isTrue()};
}

val shader_object(const Shader& shader) {
  return object({{"name", val(shader.name)},
                 {"source", val(shader.source)},
                 {"writes", array_of(shader.writes, [](bool written) { return written; })},
                 {"uniforms", val(shader.uniforms)},
                 {"renderTargets", val(shader.render_targets)}});
}

val region_object(const Region& region) {
  return object({{"buffer", val(unwrap(*region.buffer))},
                 {"offset", number(region.offset)},
                 {"bytes", number(region.bytes)}});
}

/// One Float64Array, which is far quicker to make and to post than objects are. Each new size of
/// input records anew. `NumberedDevices.record` reads it.
val packed(const std::vector<Dispatch>& dispatches) {
  std::vector<double> numbers;
  const auto add = [&](auto... items) { (numbers.push_back(static_cast<double>(items)), ...); };
  for (const Dispatch& dispatch : dispatches) {
    add(unwrap(*dispatch.pipeline), dispatch.groups_x, dispatch.groups_y, dispatch.bindings.size());
    for (const auto& [buffer, offset, bytes] : dispatch.bindings)
      add(unwrap(*buffer), offset, bytes);
    add(dispatch.uniforms.size());
    for (const int32_t uniform : dispatch.uniforms) add(uniform);
  }
  return val(emscripten::typed_memory_view(numbers.size(), numbers.data())).call<val>("slice");
}

struct RecordedDispatches final : Recording {
  std::vector<Dispatch> dispatches;
  std::optional<Handle<Recording>> handle;
};

val job_object(const Job& job) {
  const val downloads = array_of(job.downloads, [](const auto& download) {
    return region_object(
        {download.device.buffer, download.device.offset, std::ssize(download.host)});
  });
  const val uploads = array_of(job.uploads, [](const auto& upload) {
    return object({{"to", region_object(upload.device)}, {"data", view_of(upload.host)}});
  });
  const auto* recording = static_cast<const RecordedDispatches*>(job.recording.get());
  return object({{"uploads", uploads},
                 {"recording", recording != nullptr ? val(recording->handle->id) : val::null()},
                 {"downloads", downloads}});
}

class PageGpu final : public Gpu {
 public:
  PageGpu(val driver, const DeviceFacts& facts)
      : driver_(std::move(driver)),
        target_(make_target(facts)),
        info_{.backend = facts.backend,
              .name = facts.name,
              .software = target_.profile.family == Family::software} {}

  const DeviceInfo& info() const override { return info_; }
  const Target& target() const override { return target_; }

  std::shared_ptr<Buffer> allocate(int64_t bytes) override {
    if (const int64_t most = target_.caps.max_buffer_bytes; bytes > most) {
      fail(ErrorKind::out_of_memory,
           "a buffer of {} is needed, but this device allows {}; try a smaller batch or input",
           Bytes{bytes}, Bytes{most});
    }
    return wrap_buffer(driver_, driver_.call<val>("allocate", number(bytes)), bytes);
  }

  std::shared_ptr<HostBuffer> allocate_host(int64_t bytes) override {
    if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
    return std::make_shared<HeapBuffer>(static_cast<std::size_t>(bytes));
  }

  void compile(std::vector<Shader> shaders, Cancellation /*cancellation*/, Compiled done) override {
    const auto next = [driver = driver_, done = std::move(done)](const std::exception_ptr& error,
                                                                 const val& made) {
      if (error) return done(error, {});
      Pipelines pipelines;
      for (const val& pipeline : elements(made)) {
        pipelines.push_back(std::make_shared<Handle<Pipeline>>(driver, pipeline));
      }
      done(nullptr, std::move(pipelines));
    };
    driver_.call<void>("compile", array_of(shaders, shader_object), Continuation{next});
  }

  std::shared_ptr<Recording> record(std::vector<Dispatch> dispatches, Timing timing) override {
    auto recording = std::make_shared<RecordedDispatches>();
    recording->handle.emplace(
        driver_, driver_.call<val>("record", packed(dispatches), static_cast<int>(timing)));
    recording->dispatches = std::move(dispatches);
    return recording;
  }

  void submit(Job job, Completed done) override {
    Continuation continuation{
        [job, done = std::move(done)](const std::exception_ptr& error, const val& outcome) {
          if (error) return done(error, {});
          for (int i = 0; const auto& download : job.downloads) {
            copy_from(outcome["downloads"][i++], download.host);
          }
          done(nullptr, emscripten::vecFromJSArray<double>(outcome["milliseconds"]));
        }};
    // The job's views of memory are made last, as an allocation could spoil them.
    const val next(std::move(continuation));
    driver_.call<void>("submit", job_object(job), next);
  }

  /// The page's event loop calls back instead.
  void poll(std::chrono::microseconds /*patience*/) override {}

 private:
  val driver_;
  Target target_;
  DeviceInfo info_;
};

}  // namespace

std::shared_ptr<Device::State> device_of(const val& driver, int64_t memory_limit) {
  static Wrappers<Device::State> devices;
  return devices.of(driver, [&] {
    return std::make_shared<Device::State>(
        std::make_unique<PageGpu>(driver, facts_from(driver["device"])), memory_limit);
  });
}

bool is_software(const val& description) {
  return family_of(facts_from(description)) == Family::software;
}

Region borrow(const val& id, int64_t capacity, int64_t bytes, const Capabilities& caps) {
  if (bytes > chunk_bytes(caps)) {
    fail(ErrorKind::unsupported, "a GPUBuffer holds an input of {}, but this device can bind {}",
         Bytes{bytes}, Bytes{chunk_bytes(caps)});
  }
  static Wrappers<Buffer> buffers;
  const int64_t usable = std::min(capacity, chunk_bytes(caps));
  return {buffers.of(id, [&] { return wrap_buffer(val::null(), id, usable); }), 0, bytes};
}

val id_of(const Buffer& buffer) {
  const auto* handle = dynamic_cast<const Handle<Buffer>*>(&buffer);
  return handle != nullptr ? val(handle->id) : val::undefined();
}

EMSCRIPTEN_BINDINGS(page_gpu) {
  emscripten::class_<Continuation>("Continuation").function("resume", &Continuation::resume);
}

}  // namespace tilewright::web

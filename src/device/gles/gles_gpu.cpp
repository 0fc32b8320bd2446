// The GLES back end: its parts, put together.
#include <algorithm>
#include <bit>

#include "core/error.h"
#include "device/backend.h"
#include "device/gles/program.h"
#include "device/gles/texture.h"

namespace tilewright::gles {
namespace {

Capabilities capabilities_of(const Offer& offer) {
  const int64_t side = std::bit_floor(static_cast<unsigned>(offer.texture_size));
  return {.language = Language::glsl_es,
          .workgroups = false,
          .max_groups = INT32_MAX,
          .shared_bytes = 0,
          .max_bindings = std::min(offer.texture_units, kMostBindings),
          .max_binding_bytes = std::min(kTexelBytes * side * side, int64_t{1} << 31),
          .shared_buffers = false};
}

struct Draws : Recording {
  std::vector<Dispatch> dispatches;
  Timing timing = Timing::none;
};

/// Times stretches of commands, one after another.
class Stopwatch : Resource {
 public:
  Stopwatch() = default;
  ~Stopwatch() override {
    gl().DeleteQueries(static_cast<GLsizei>(queries_.size()), queries_.data());
  }

  template <class Commands>
  void time_if(bool wanted, const Commands& commands) {
    if (!wanted) return commands();
    gl().GenQueries(1, &queries_.emplace_back());
    gl().BeginQuery(GL_TIME_ELAPSED_EXT, queries_.back());
    commands();
    gl().EndQuery(GL_TIME_ELAPSED_EXT);
  }

  std::vector<double> milliseconds() const {
    std::vector<double> times;
    for (const GLuint query : queries_) {
      GLuint64 nanoseconds = 0;
      gl().GetQueryObjectui64vEXT(query, GL_QUERY_RESULT, &nanoseconds);
      times.push_back(static_cast<double>(nanoseconds) * 1e-6);
    }
    return times;
  }

 private:
  std::vector<GLuint> queries_;
};

std::vector<double> run(const Job& job) {
  for (const auto& [device, host] : job.uploads) texture_of(device).upload(device.offset, host);
  Stopwatch stopwatch;
  if (const auto* draws = static_cast<const Draws*>(job.recording.get())) {
    stopwatch.time_if(draws->timing == Timing::whole, [&] {
      for (const Dispatch& dispatch : draws->dispatches) {
        stopwatch.time_if(draws->timing == Timing::each,
                          [&] { static_cast<const Program&>(*dispatch.pipeline).draw(dispatch); });
      }
    });
  }
  for (const auto& [device, host] : job.downloads) texture_of(device).download(device.offset, host);
  if (job.recording && job.downloads.empty()) gl().Finish();
  check("running");
  return stopwatch.milliseconds();
}

class GlesGpu final : public Gpu {
 public:
  GlesGpu(EGLDisplay display, DeviceInfo info, const GpuOptions& options)
      : info_(std::move(info)), context_(display) {
    const Offer minimum{.texture_size = 2048, .texture_units = 16};  // WebGL2's.
    const Offer& limits = options.mask.minimum_limits ? minimum : context_.offer();
    largest_side_ = static_cast<int>(std::bit_floor(static_cast<unsigned>(limits.texture_size)));
    capabilities_ = masked(capabilities_of(limits), options.mask, capabilities_of(minimum));
    info_.features = in_words(capabilities_, context_.offer().has_timer);
  }

  /// The context's thread must be done with what `pending_` keeps for it.
  ~GlesGpu() override {
    context_.post([] {}).wait();
  }

  const DeviceInfo& info() const override { return info_; }
  const Capabilities& capabilities() const override { return capabilities_; }

  std::shared_ptr<Buffer> allocate(int64_t bytes) override {
    return std::make_shared<Texture>(context_, bytes, largest_side_);
  }

  std::shared_ptr<HostBuffer> allocate_host(int64_t bytes) override {
    return std::make_shared<HeapBuffer>(bytes);
  }

  void compile(std::vector<Shader> shaders, Compiled done) override {
    start(std::move(shaders), [this](const auto& all) { return link(all); }, std::move(done));
  }

  std::shared_ptr<Recording> record(std::vector<Dispatch> dispatches, Timing timing) override {
    for (const Dispatch& dispatch : dispatches) ensure_within(capabilities_, dispatch);
    auto draws = std::make_shared<Draws>();
    draws->dispatches = std::move(dispatches);
    draws->timing = context_.offer().has_timer ? timing : Timing::none;
    return draws;
  }

  void submit(Job job, Completed done) override { start(std::move(job), run, std::move(done)); }

  void poll(std::chrono::microseconds patience) override {
    if (!due_.empty()) patience = {};
    for (; !pending_.empty() && pending_.front()(patience); patience = {}) pending_.pop_front();
    due_.call();
  }

 private:
  Pipelines link(const std::vector<Shader>& shaders) {
    Pipelines programs;
    for (const Shader& shader : shaders) {
      ensure_within(capabilities_, shader);
      programs.push_back(std::make_shared<Program>(context_, shader));
    }
    for (std::size_t i = 0; i < shaders.size(); ++i) {
      static_cast<Program&>(*programs[i]).finish(shaders[i]);
    }
    return programs;
  }

  /// Has the context's thread do `work(input)`. The input is dropped on the thread that polls.
  template <class Input, class Work, class Done>
  void start(Input input, Work work, Done done) {
    const auto kept = std::make_shared<const Input>(std::move(input));
    const auto result = context_.post([work, &input = *kept] { return work(input); });
    pending_.emplace_back([this, kept, result, done = std::move(done)](auto patience) mutable {
      if (result.wait_for(patience) != std::future_status::ready) return false;
      due_.add(std::move(done), [&] { return result.get(); });
      return true;
    });
  }

  DeviceInfo info_;
  Context context_;
  int largest_side_ = 0;
  Capabilities capabilities_;
  Callbacks due_;

  /// Each waits up to that long for its work, and says whether its callback is now due.
  std::deque<std::function<bool(std::chrono::microseconds)>> pending_;
};

Adapter adapter_of(EGLDisplay display) {
  Offer offer = Context(display).offer();
  offer.info.features = in_words(capabilities_of(offer), offer.has_timer);
  return {.info = offer.info,
          .kind = offer.kind,
          .open = [display](DeviceInfo info, const GpuOptions& options) {
            return std::make_unique<GlesGpu>(display, std::move(info), options);
          }};
}

}  // namespace
}  // namespace tilewright::gles

namespace tilewright {

Survey survey_gles() {
  std::string first_problem;
  for (const auto& displays : gles::displays()) {
    Survey survey;
    for (const auto& display : displays) {
      try {
        survey.adapters.push_back(gles::adapter_of(display()));
      } catch (const Error& error) {
        survey.problems.emplace_back(error.what());
        if (first_problem.empty()) first_problem = error.what();
      }
    }
    if (!survey.adapters.empty()) return survey;
  }
  fail(ErrorKind::no_device, "{}; {}", first_problem, gles::kDriverRemedy);
}

}  // namespace tilewright

// The GLES back end: its parts, put together.
#include <algorithm>
#include <bit>

#include "core/error.h"
#include "device/backend.h"
#include "device/gles/program.h"
#include "device/gles/texture.h"

namespace tilewright::gles {
namespace {

struct Draws : Recording {
  std::vector<Dispatch> dispatches;
  Timing timing = Timing::none;
};

/// Times consecutive spans of commands with timer queries.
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

std::vector<double> run(const Job& job, RenderTargets& targets) {
  for (const auto& [device, host] : job.uploads) texture_of(device).upload(device.offset, host);
  Stopwatch stopwatch;
  if (const auto* draws = static_cast<const Draws*>(job.recording.get())) {
    stopwatch.time_if(draws->timing == Timing::whole, [&] {
      for (unsigned drawn = 0; const Dispatch& dispatch : draws->dispatches) {
        // A driver would otherwise hold all the draws back, and the GPU would idle meanwhile.
        if (++drawn >= 4 && std::has_single_bit(drawn)) gl().Flush();
        stopwatch.time_if(draws->timing == Timing::each, [&] {
          static_cast<const Program&>(*dispatch.pipeline).draw(dispatch, targets);
        });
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
      : info_(std::move(info)),
        context_(display),
        target_(make_target(context_.offer().facts, options.mask)) {
    info_.features = in_words(target_.caps, context_.offer().has_timer);
  }

  /// The context's thread must be done with what `pending_` keeps for it.
  ~GlesGpu() override {
    context_.post([] {}).wait();
  }

  const DeviceInfo& info() const override { return info_; }
  const Target& target() const override { return target_; }

  std::shared_ptr<Buffer> allocate(int64_t bytes) override {
    return std::make_shared<Texture>(context_, bytes, target_.caps.max_texture_side);
  }

  std::shared_ptr<HostBuffer> allocate_host(int64_t bytes) override {
    return std::make_shared<HeapBuffer>(bytes);
  }

  void compile(std::vector<Shader> shaders, Cancellation cancellation, Compiled done) override {
    start(
        std::move(shaders),
        [this, cancellation](const auto& all) { return link(all, cancellation); }, std::move(done));
  }

  std::shared_ptr<Recording> record(std::vector<Dispatch> dispatches, Timing timing) override {
    for (const Dispatch& dispatch : dispatches) ensure_within(target_.caps, dispatch);
    auto draws = std::make_shared<Draws>();
    draws->dispatches = std::move(dispatches);
    draws->timing = context_.offer().has_timer ? timing : Timing::none;
    return draws;
  }

  void submit(Job job, Completed done) override {
    start(
        std::move(job), [this](const Job& kept) { return run(kept, render_targets_); },
        std::move(done));
  }

  void poll(std::chrono::microseconds patience) override {
    if (!due_.empty()) patience = {};
    for (; !pending_.empty() && pending_.front()(patience); patience = {}) pending_.pop_front();
    due_.call();
  }

 private:
  Pipelines link(const std::vector<Shader>& shaders, const Cancellation& cancellation) {
    Pipelines programs;
    for (const Shader& shader : shaders) {
      cancellation.check();
      ensure_within(target_.caps, shader);
      programs.push_back(std::make_shared<Program>(context_, shader));
    }
    for (std::size_t i = 0; i < shaders.size(); ++i) {
      cancellation.check();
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
  Target target_;
  Callbacks due_;
  RenderTargets render_targets_;

  /// One for each piece of work on the context's thread. It waits for that work up to the given
  /// time, and returns whether its callback has been added to `due_`.
  std::deque<std::function<bool(std::chrono::microseconds)>> pending_;
};

Adapter adapter_of(EGLDisplay display) {
  Offer offer = Context(display).offer();
  const Target target = make_target(offer.facts);
  offer.info.features = in_words(target.caps, offer.has_timer);
  return {.info = offer.info,
          .kind = target.profile.family == Family::software ? GpuKind::software : GpuKind::other,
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

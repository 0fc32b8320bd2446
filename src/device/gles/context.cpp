#include "device/gles/context.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace tilewright::gles {
namespace {

const char* gl_string(GLenum name) { return reinterpret_cast<const char*>(gl().GetString(name)); }

int gl_integer(GLenum name) {
  std::array<GLint, 2> values{};
  gl().GetIntegerv(name, values.data());
  return values[0];
}

Offer current_offer() {
  const std::string name = gl_string(GL_RENDERER);
  const int side = std::min(gl_integer(GL_MAX_TEXTURE_SIZE), gl_integer(GL_MAX_VIEWPORT_DIMS));
  return {.info = {.name = name, .driver = gl_string(GL_VERSION)},
          .facts = {.backend = Backend::gles,
                    .vendor = gl_string(GL_VENDOR),
                    .name = name,
                    .limits = {.bindings = gl_integer(GL_MAX_TEXTURE_IMAGE_UNITS),
                               .texture_side = side,
                               .render_targets = std::min(gl_integer(GL_MAX_DRAW_BUFFERS),
                                                          gl_integer(GL_MAX_COLOR_ATTACHMENTS))}},
          .has_timer = has_extension(gl_string(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query")};
}

void require(bool succeeded, std::string_view step) {
  if (!succeeded) {
    fail(ErrorKind::no_device, "EGL could not {} (error {:#x})", step, egl().GetError());
  }
}

}  // namespace

std::vector<std::vector<std::function<EGLDisplay()>>> displays() {
  const char* extensions = egl().QueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  const auto on = [](EGLenum platform, void* native) {
    return [=] { return egl().GetPlatformDisplayEXT(platform, native, nullptr); };
  };
  std::vector<std::vector<std::function<EGLDisplay()>>> lists;
  if (has_extension(extensions, "EGL_EXT_platform_device")) {
    std::array<EGLDeviceEXT, 32> devices{};
    EGLint count = 0;
    egl().QueryDevicesEXT(devices.size(), devices.data(), &count);
    lists.emplace_back();
    for (EGLint i = 0; i < count; ++i) {
      lists.back().emplace_back(on(EGL_PLATFORM_DEVICE_EXT, devices.at(i)));
    }
  }
  if (has_extension(extensions, "EGL_MESA_platform_surfaceless")) {
    lists.push_back({on(EGL_PLATFORM_SURFACELESS_MESA, nullptr)});
  }
  lists.push_back({[] { return egl().GetDisplay(EGL_DEFAULT_DISPLAY); }});
  return lists;
}

Context::Context(EGLDisplay display) : display_(display) {
  try {
    post([this] { open(); }).get();
  } catch (...) {
    close();
    throw;
  }
}

Context::~Context() { close(); }

void Context::open() {
  // The whole process shares a display, so it is never terminated.
  require(egl().Initialize(display_, nullptr, nullptr) == EGL_TRUE, "initialise a display");
  constexpr std::array kWanted = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, 0,
                                  EGL_NONE};
  EGLConfig config = nullptr;
  EGLint configs = 0;
  egl().ChooseConfig(display_, kWanted.data(), &config, 1, &configs);
  require(configs > 0, "find a configuration for GLES 3.0");
  std::vector<EGLint> attributes = {EGL_CONTEXT_MAJOR_VERSION, 3};
  // Unless it is asked to, a context does not say that the GPU was reset and its textures lost.
  if (has_extension(egl().QueryString(display_, EGL_EXTENSIONS),
                    "EGL_EXT_create_context_robustness")) {
    attributes.push_back(EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT);
    attributes.push_back(EGL_LOSE_CONTEXT_ON_RESET_EXT);
  }
  attributes.push_back(EGL_NONE);
  handle_ = egl().CreateContext(display_, config, EGL_NO_CONTEXT, attributes.data());
  require(handle_ != EGL_NO_CONTEXT, "create a GLES 3.0 context");
  require(egl().MakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, handle_) == EGL_TRUE,
          "use a context that has no window");
  offer_ = current_offer();
}

void Context::close() {
  push([this] {
    if (handle_ != EGL_NO_CONTEXT) {
      egl().MakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
      egl().DestroyContext(display_, handle_);
    }
    egl().ReleaseThread();
  });
  push(nullptr);
  thread_.join();
}

void Context::push(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

void Context::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return !tasks_.empty(); });
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    if (!task) return;
    task();
  }
}

}  // namespace tilewright::gles

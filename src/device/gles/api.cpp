#include "device/gles/api.h"

#include "core/error.h"
#include "device/library.h"

namespace tilewright::gles {
namespace {

template <class Function>
void find(const Egl& api, Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(api.GetProcAddress(name));
}

Egl load_egl() {
  const Library library(
      {
#if defined(_WIN32)
          "libEGL.dll"
#elif defined(__APPLE__)
          "libEGL.dylib"
#else
          "libEGL.so.1", "libEGL.so"
#endif
      },
      kDriverRemedy);
  Egl api;
#define TILEWRIGHT_LOAD(name, NAME) library.load(api.name, "egl" #name);
  TILEWRIGHT_EGL_FUNCTIONS(TILEWRIGHT_LOAD)
#undef TILEWRIGHT_LOAD
  find(api, api.GetPlatformDisplayEXT, "eglGetPlatformDisplayEXT");
  find(api, api.QueryDevicesEXT, "eglQueryDevicesEXT");
  return api;
}

Gl load_gl() {
  Gl api;
#define TILEWRIGHT_LOAD(name, NAME) find(egl(), api.name, "gl" #name);
  TILEWRIGHT_GL_FUNCTIONS(TILEWRIGHT_LOAD)
#undef TILEWRIGHT_LOAD
  return api;
}

}  // namespace

const Egl& egl() {
  static const Egl api = load_egl();
  return api;
}

const Gl& gl() {
  static const Gl api = load_gl();
  return api;
}

bool has_extension(const char* extensions, std::string_view name) {
  return extensions != nullptr &&
         text(" {} ", extensions).find(text(" {} ", name)) != std::string::npos;
}

void check(std::string_view doing) {
  switch (const GLenum error = gl().GetError()) {
    case GL_NO_ERROR: return;
    case GL_OUT_OF_MEMORY:
      fail(ErrorKind::out_of_memory,
           "the GLES device ran out of memory while {}; try a smaller batch or input", doing);
    case GL_CONTEXT_LOST_KHR:
      fail(ErrorKind::device_lost, "the GLES device was lost while {}; open it again", doing);
    default: fail(ErrorKind::internal, "GLES failed with error {:#x} while {}", error, doing);
  }
}

}  // namespace tilewright::gles

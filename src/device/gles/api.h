// EGL's and GLES's entry points, found at run time. Those of GLES are all in WebGL2.
#pragma once

#define EGL_EGL_PROTOTYPES 0
#define EGL_NO_X11
#define GL_GLES_PROTOTYPES 0
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
// This needs the one above.
#include <GLES2/gl2ext.h>

#include <string_view>

namespace tilewright::gles {

#define TILEWRIGHT_EGL_FUNCTIONS(X) \
  X(ChooseConfig, CHOOSECONFIG)     \
  X(CreateContext, CREATECONTEXT)   \
  X(DestroyContext, DESTROYCONTEXT) \
  X(GetDisplay, GETDISPLAY)         \
  X(GetError, GETERROR)             \
  X(GetProcAddress, GETPROCADDRESS) \
  X(Initialize, INITIALIZE)         \
  X(MakeCurrent, MAKECURRENT)       \
  X(QueryString, QUERYSTRING)       \
  X(ReleaseThread, RELEASETHREAD)

#define TILEWRIGHT_GL_FUNCTIONS(X)                    \
  X(ActiveTexture, ACTIVETEXTURE)                     \
  X(AttachShader, ATTACHSHADER)                       \
  X(BeginQuery, BEGINQUERY)                           \
  X(BindFramebuffer, BINDFRAMEBUFFER)                 \
  X(BindTexture, BINDTEXTURE)                         \
  X(CompileShader, COMPILESHADER)                     \
  X(CreateProgram, CREATEPROGRAM)                     \
  X(CreateShader, CREATESHADER)                       \
  X(DeleteFramebuffers, DELETEFRAMEBUFFERS)           \
  X(DeleteProgram, DELETEPROGRAM)                     \
  X(DeleteQueries, DELETEQUERIES)                     \
  X(DeleteShader, DELETESHADER)                       \
  X(DeleteTextures, DELETETEXTURES)                   \
  X(DrawArrays, DRAWARRAYS)                           \
  X(DrawBuffers, DRAWBUFFERS)                         \
  X(EndQuery, ENDQUERY)                               \
  X(Finish, FINISH)                                   \
  X(Flush, FLUSH)                                     \
  X(FramebufferTexture2D, FRAMEBUFFERTEXTURE2D)       \
  X(FramebufferTextureLayer, FRAMEBUFFERTEXTURELAYER) \
  X(GenFramebuffers, GENFRAMEBUFFERS)                 \
  X(GenQueries, GENQUERIES)                           \
  X(GenTextures, GENTEXTURES)                         \
  X(GetError, GETERROR)                               \
  X(GetIntegerv, GETINTEGERV)                         \
  X(GetProgramInfoLog, GETPROGRAMINFOLOG)             \
  X(GetProgramiv, GETPROGRAMIV)                       \
  X(GetQueryObjectui64vEXT, GETQUERYOBJECTUI64VEXT)   \
  X(GetShaderInfoLog, GETSHADERINFOLOG)               \
  X(GetString, GETSTRING)                             \
  X(GetUniformLocation, GETUNIFORMLOCATION)           \
  X(LinkProgram, LINKPROGRAM)                         \
  X(ReadPixels, READPIXELS)                           \
  X(ShaderSource, SHADERSOURCE)                       \
  X(TexParameteri, TEXPARAMETERI)                     \
  X(TexStorage2D, TEXSTORAGE2D)                       \
  X(TexStorage3D, TEXSTORAGE3D)                       \
  X(TexSubImage2D, TEXSUBIMAGE2D)                     \
  X(Uniform1i, UNIFORM1I)                             \
  X(Uniform1iv, UNIFORM1IV)                           \
  X(Uniform2iv, UNIFORM2IV)                           \
  X(UseProgram, USEPROGRAM)                           \
  X(Viewport, VIEWPORT)

struct Egl {
#define TILEWRIGHT_DECLARE(name, NAME) PFNEGL##NAME##PROC name = nullptr;
  TILEWRIGHT_EGL_FUNCTIONS(TILEWRIGHT_DECLARE)
#undef TILEWRIGHT_DECLARE

  // Extensions.
  PFNEGLGETPLATFORMDISPLAYEXTPROC GetPlatformDisplayEXT = nullptr;
  PFNEGLQUERYDEVICESEXTPROC QueryDevicesEXT = nullptr;
};

struct Gl {
#define TILEWRIGHT_DECLARE(name, NAME) PFNGL##NAME##PROC name = nullptr;
  TILEWRIGHT_GL_FUNCTIONS(TILEWRIGHT_DECLARE)
#undef TILEWRIGHT_DECLARE
};

inline constexpr const char* kDriverRemedy =
#if defined(_WIN32) || defined(__APPLE__)
    "ship ANGLE's libEGL and libGLESv2 with the application";
#else
    "install your GPU's EGL driver, or Mesa's (libegl1 and libgl1-mesa-dri on Debian and Ubuntu)";
#endif

/// These load the library on first use, or fail with the remedy.
const Egl& egl();
const Gl& gl();

/// Whether `name` is among the words of `extensions`, which may be null.
bool has_extension(const char* extensions, std::string_view name);

/// Fails with the current context's error, if it has one. `doing` completes "while ...".
void check(std::string_view doing);

}  // namespace tilewright::gles

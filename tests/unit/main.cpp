#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

/// ThreadSanitizer cannot see the locks of drivers, which are not built with it.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): its name.
extern "C" const char* __tsan_default_suppressions() {
  return "race:libvulkan_lvp.so\nrace:swrast_dri.so\nrace:libgallium";
}

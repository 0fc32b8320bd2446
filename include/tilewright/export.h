// Marks what the shared library exports. Both C and C++ include this.
#pragma once

#if !defined(_WIN32)
#define TILEWRIGHT_API __attribute__((visibility("default")))
#define TILEWRIGHT_PRIVATE __attribute__((visibility("hidden")))
#elif defined(TILEWRIGHT_BUILDING)
#define TILEWRIGHT_API __declspec(dllexport)
#define TILEWRIGHT_PRIVATE
#else
#define TILEWRIGHT_API __declspec(dllimport)
#define TILEWRIGHT_PRIVATE
#endif

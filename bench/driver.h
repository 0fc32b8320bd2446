// What the benchmark's drivers share. Each takes MODEL BACKEND PRECISION first, and prints JSON.
#pragma once

#include <chrono>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

#include "tilewright/tilewright.h"

namespace tilewright::bench {

using Clock = std::chrono::steady_clock;

inline double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

inline Backend backend_named(const std::string& name) {
  for (const Backend backend : {Backend::vulkan, Backend::webgpu, Backend::gles}) {
    if (to_string(backend) == name) return backend;
  }
  throw Error(ErrorKind::invalid_input, "there is no back end " + name);
}

inline Precision precision_named(const std::string& name) {
  if (name == "f32" || name == "f16") return name == "f16" ? Precision::f16 : Precision::f32;
  throw Error(ErrorKind::invalid_input, "there is no precision " + name);
}

/// Calls `measure` with the device and session that the command line asks for, and its other
/// numbers.
template <class Measure>
int drive(int argc, char** argv, int least_numbers, const char* usage, Measure measure) {
  if (argc < 4 + least_numbers) {
    std::fprintf(stderr, "usage: %s MODEL BACKEND f32|f16 %s\n", argv[0], usage);
    return 2;
  }
  try {
    const Precision precision = precision_named(argv[3]);
    std::vector<std::int64_t> numbers;
    for (const char* word : std::span(argv, argc).subspan(4)) numbers.push_back(std::stoll(word));
    const Device device({.backend = backend_named(argv[2])});
    measure(device, Session(device, Model::load(argv[1]), {.precision = precision}), numbers);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace tilewright::bench

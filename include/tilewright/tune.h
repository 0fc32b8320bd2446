#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "tilewright/export.h"
#include "tilewright/session.h"

namespace tilewright {

struct TuneOptions {
  /// No new round of candidates starts after this.
  std::chrono::duration<double> budget = std::chrono::seconds(60);

  /// Told, after each round, how much of the search is done, from 0 to 1.
  std::function<void(double fraction)> progress = {};
};

/// A schedule whose outputs were right, and the time that one product took with it.
struct Trial {
  std::string problem;
  std::string schedule;
  double milliseconds = 0;
};

struct Tuning {
  /// For SessionOptions::tuning, and to be shipped as a file. It keeps whatever else the given
  /// options' tuning had, for this device and for others.
  std::string text;

  double untuned_milliseconds = 0;  ///< The device's time for one run, less copies.
  double tuned_milliseconds = 0;
  std::vector<Trial> trials;
};

/// Times schedules for each matrix product, convolution and attention of a model, in place.
TILEWRIGHT_API Tuning tune(const Device& device, const Model& model, const Tensors& inputs,
                           const SessionOptions& session = {}, const TuneOptions& options = {});

}  // namespace tilewright

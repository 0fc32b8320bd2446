// What the runs of a session share.
#pragma once

#include <random>

#include "runtime/instance.h"
#include "runtime/pace.h"
#include "runtime/pool.h"
#include "runtime/program.h"
#include "tilewright/session.h"

namespace tilewright {

struct Session::State {
  State(std::shared_ptr<Device::State> opened, const Model& model, const SessionOptions& options);
  ~State();

  std::shared_ptr<Device::State> device;
  Program program;
  Instances instances;
  Pace pace;
  Pool<Buffer> arenas;
  Pool<Buffer> buffers;  ///< For inputs and results.
  Pool<HostBuffer> host_buffers;
  std::mt19937_64 seeds;
  SessionStatistics last_run;

  /// If not, every output is dense, as it must be where a page is given the output's own buffer.
  bool grows_caches = true;
  std::shared_ptr<State> copier;  ///< Opened for the first cache that needs spare rows.

  /// Of a copier: the session whose recordings use its results, and so keep them from being freed.
  /// It is null once that has gone. The device's lock guards it.
  State* client = nullptr;
};

}  // namespace tilewright

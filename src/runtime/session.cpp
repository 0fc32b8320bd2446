#include "runtime/session.h"

#include <utility>

namespace tilewright {

Session::State::State(std::shared_ptr<Device::State> opened, const Model& model,
                      const SessionOptions& options)
    : device(std::move(opened)),
      program(*device, model, options),
      arenas([this](int64_t bytes) { return device->allocate(bytes); },
             [this] {
               instances.forget_recordings();
               if (client != nullptr) client->instances.forget_recordings();
             }),
      buffers(arenas),
      host_buffers([this](int64_t bytes) { return device->allocate_host(bytes); }, [] {}),
      seeds(std::random_device()()) {
  const auto held = device->lock();
  device->reclaimers[this] = [this] {
    instances.forget_recordings();  // They may hold tensors that the caller has dropped.
    arenas.drop_idle();
    buffers.drop_idle();
  };
}

Session::State::~State() {
  device->reclaimers.erase(this);
  if (copier) copier->client = nullptr;
}

}  // namespace tilewright

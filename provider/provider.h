// The provider of one of the host's sessions.
#pragma once

#include <span>

#include "added_initializers.h"
#include "host.h"
#include "options.h"

namespace tilewright::provider {

class Provider : public OrtEp {
 public:
  Provider(const OrtSessionOptions* session, const OrtLogger* logger);

 private:
  void claim(Ort::ConstGraph graph, OrtEpGraphSupportInfo* claims);
  void warn_of_unknown_names(Ort::ConstGraph graph) const;
  void compile(std::span<const OrtGraph*> groups, const OrtNode** nodes,
               OrtNodeComputeInfo** compiled) const;

  Options options_;
  AddedInitializers added_;
  Device device_;
  Ort::Logger logger_;
  bool has_checked_names_ = false;
};

}  // namespace tilewright::provider

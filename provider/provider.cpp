#include "provider.h"

#include <fmt/format.h>

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "devices.h"
#include "fused_node.h"
#include "partition.h"
#include "support.h"

namespace tilewright::provider {

Provider::Provider(const OrtSessionOptions* session, const OrtLogger* logger)
    : OrtEp{.ort_version_supported = ORT_API_VERSION},
      options_(options_of(session)),
      added_(session),
      device_(shared_device(options_.device)),
      logger_(logger) {
  GetName = [](const OrtEp*) noexcept { return kName; };
  GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* claims) noexcept {
    return status_of([&] { static_cast<Provider*>(self)->claim(Ort::ConstGraph(graph), claims); });
  };
  Compile = [](OrtEp* self, const OrtGraph** groups, const OrtNode** nodes, std::size_t count,
               OrtNodeComputeInfo** compiled, OrtNode** /*contexts*/) noexcept {
    return status_of(
        [&] { static_cast<Provider*>(self)->compile({groups, count}, nodes, compiled); });
  };
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** compiled, std::size_t count) noexcept {
    for (OrtNodeComputeInfo* each : std::span(compiled, count))
      delete static_cast<FusedNode*>(each);
  };
  if (device_.info().software) {
    const std::string warning = fmt::format(
        "Tilewright is running on {}, a software driver and not a GPU", device_.info().name);
    ORT_CXX_LOG(logger_, ORT_LOGGING_LEVEL_WARNING, warning.c_str());
  }
}

void Provider::claim(Ort::ConstGraph graph, OrtEpGraphSupportInfo* claims) {
  Support support(graph, device_, options_, added_);

  // The host offers the body of a loop or a branch before the node that has it. If we can take that
  // node whole, the body is left as it is until then.
  const Ort::ConstNode parent = graph.GetParentNode();
  if (parent != nullptr && support.why_refused(parent).empty()) return;

  // An older host may give groups in different graphs the same name, and then fail.
  if (parent != nullptr && host_release() < 25) return;

  const Nodes nodes = graph.GetNodes();
  std::vector<std::string> refusals;
  for (const Ort::ConstNode& node : nodes) {
    const std::string owner = node.GetEpName();
    refusals.push_back(owner.empty() ? support.why_refused(node) : owner + " has it");
  }
  const OrtNodeFusionOptions fusion{.ort_version_supported = ORT_API_VERSION,
                                    .drop_constant_initializers = true};
  for (const Nodes& group : partition(nodes, refusals)) {
    const std::vector<const OrtNode*> members(group.begin(), group.end());
    Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(claims, members.data(),
                                                                        members.size(), &fusion));
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (refusals[i].empty()) continue;
    const std::string note =
        fmt::format("Tilewright leaves {} \"{}\": {}", nodes[i].GetOperatorType(),
                    label_of(nodes[i]), refusals[i]);
    ORT_CXX_LOG(logger_, ORT_LOGGING_LEVEL_INFO, note.c_str());
  }
  if (parent == nullptr && !std::exchange(has_checked_names_, true)) warn_of_unknown_names(graph);
  if (parent == nullptr && added_.were_met()) {
    ORT_CXX_LOG(logger_, ORT_LOGGING_LEVEL_WARNING,
                "Tilewright leaves the nodes that read an initializer from AddInitializer to the "
                "CPU, which alone is given its value; AddExternalInitializers has no such limit");
  }
}

/// They are no error, as the host may have renamed or removed a node.
void Provider::warn_of_unknown_names(Ort::ConstGraph graph) const {
  const std::set<std::string> labels = labels_in(graph);
  for (const auto& [option, names] : {std::pair("f32_nodes", &options_.session.f32_nodes),
                                      std::pair("cpu_nodes", &options_.cpu_nodes)}) {
    for (const std::string& name : *names) {
      if (labels.contains(name)) continue;
      const std::string warning =
          fmt::format("Tilewright's option {} has \"{}\", but there is no such node", option, name);
      ORT_CXX_LOG(logger_, ORT_LOGGING_LEVEL_WARNING, warning.c_str());
    }
  }
}

void Provider::compile(std::span<const OrtGraph*> groups, const OrtNode** nodes,
                       OrtNodeComputeInfo** compiled) const {
  if (groups.empty()) return;
  Translator translator(Ort::ConstGraph(groups[0]), Translator::Weights::copied);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    compiled[i] = new FusedNode(Ort::ConstNode(nodes[i]), Ort::ConstGraph(groups[i]), translator,
                                device_, options_.session);
  }
}

}  // namespace tilewright::provider

#include "fused_node.h"

#include <algorithm>
#include <set>
#include <utility>

#include "devices.h"
#include "tilewright/error.h"

namespace tilewright::provider {
namespace {

SessionOptions options_for(Ort::ConstGraph group, SessionOptions options) {
  const std::set<std::string> labels = labels_in(group);
  std::erase_if(options.f32_nodes, [&](const std::string& name) { return !labels.contains(name); });
  return options;
}

bool has_declared_shape(const Tensor& tensor, const OnnxValue& declared) {
  const auto allows = [](const Extent& extent, std::int64_t size) {
    return std::holds_alternative<std::string>(extent) || extent == Extent(size);
  };
  return !declared.shape || std::ranges::equal(*declared.shape, tensor.shape(), allows);
}

}  // namespace

FusedNode::FusedNode(Ort::ConstNode node, Ort::ConstGraph group, Translator& translator,
                     const Device& device, const SessionOptions& options)
    : OrtNodeComputeInfo{.ort_version_supported = ORT_API_VERSION},
      device_(device),
      model_(translator.model(group.GetNodes(), node.GetOutputs())),
      options_(options_for(group, options)),
      session_(device, model_from(model_), options_) {
  for (const Ort::ConstValueInfo& value : node.GetInputs()) inputs_.push_back(value.GetName());
  for (const Ort::ConstValueInfo& value : node.GetOutputs()) {
    outputs_.push_back({value.GetName(), std::make_shared<std::atomic<bool>>(false)});
  }
  CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*, void** state) -> OrtStatus* {
    *state = nullptr;
    return nullptr;
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) {};
  Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* context) {
    return status_of([&] { static_cast<FusedNode*>(self)->run(Ort::KernelContext(context)); });
  };
}

const Session& FusedNode::session_for(const Tensors& inputs) {
  const auto fits = [&](const OnnxValue& declared) {
    return has_declared_shape(inputs.at(declared.name), declared);
  };
  if (std::ranges::all_of(model_.graph.inputs, fits)) return session_;
  std::call_once(opening_, [&] {
    ParsedOnnx shapeless = model_;
    for (OnnxValue& input : shapeless.graph.inputs) input.shape.reset();
    for_any_shapes_.emplace(device_, model_from(std::move(shapeless)), options_);
  });
  return for_any_shapes_.value();
}

void FusedNode::run(Ort::KernelContext context) try {
  Tensors inputs;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    inputs.emplace(inputs_[i], read_value(context.GetInput(i), device_));
  }
  // The host does not say where an output is going. If it took the last one to its own memory, this
  // one is fetched with the run, which saves a submission.
  RunOptions options;
  for (const auto& [name, read_on_host] : outputs_) {
    if (!read_on_host->exchange(false)) options.device_outputs.insert(name);
  }
  const Tensors results = session_for(inputs).run(inputs, options);
  for (std::size_t i = 0; const auto& [name, read_on_host] : outputs_) {
    const Tensor& result = results.at(name);
    write_value(context.GetOutput(i++, result.shape()), result, read_on_host);
  }
} catch (const Error& error) {
  if (error.kind() == ErrorKind::device_lost) stop_sharing(device_);
  if (error.kind() != ErrorKind::unsupported) throw;
  throw Error(error.kind(), std::string(error.what()) +
                                "; the provider's option cpu_nodes leaves a node to the CPU");
}

}  // namespace tilewright::provider

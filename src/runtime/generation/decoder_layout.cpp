#include "runtime/generation/decoder_layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/dtype.h"
#include "core/error.h"

namespace tilewright {
namespace {

constexpr std::string_view kTokens = "input_ids";
constexpr std::string_view kHasPast = "use_cache_branch";

using Integers = std::vector<int64_t>;

Integers counting_from(int64_t first, std::size_t count) {
  Integers items(count);
  std::iota(items.begin(), items.end(), first);
  return items;
}

/// One row of `input`, or nothing if its name is unknown.
std::optional<Integers> row_of(std::string_view input, std::span<const int64_t> tokens,
                               int64_t past) {
  if (input == kTokens) return Integers(tokens.begin(), tokens.end());
  if (input == "attention_mask") return Integers(past + tokens.size(), 1);
  if (input == "position_ids" || input == "cache_position")
    return counting_from(past, tokens.size());
  if (input == kHasPast) return Integers{past > 0 ? 1 : 0};
  if (input == "num_logits_to_keep" || input == "logits_to_keep") return Integers{1};
  return std::nullopt;
}

/// `row` along the last axis of `input`. An axis before it has the size that the model fixes, as
/// for the three kinds of position of a multimodal model, or else 1.
Tensor tensor_of(const TensorInfo& input, const Integers& row) {
  Integers shape;
  for (const Extent& extent : input.shape.value_or(std::vector<Extent>(2, 1)))
    shape.push_back(std::holds_alternative<int64_t>(extent) ? std::get<int64_t>(extent) : 1);
  if (!shape.empty()) shape.back() = std::ssize(row);
  const Tensor tensor(input.dtype, shape);
  const std::span<std::byte> bytes = tensor.bytes();
  const std::size_t width = bytes_of(input.dtype);
  const std::span<const std::byte> little_endian = std::as_bytes(std::span(row));
  for (std::size_t at = 0; at < bytes.size(); at += row.size() * width) {
    if (width == sizeof(int64_t)) {
      std::ranges::copy(little_endian, &bytes[at]);
      continue;
    }
    for (std::size_t i = 0; i < row.size(); ++i)
      std::copy_n(&little_endian[i * sizeof(int64_t)], width, &bytes[at + i * width]);
  }
  return tensor;
}

/// A cache before the first token: a state of zeros, or keys and values with no rows. The sizes
/// that the model leaves open are 0, but for the batch.
Tensor initial_cache(const TensorInfo& input, const SessionOptions& options) {
  if (!input.shape) fail(ErrorKind::unsupported, "the cache \"{}\" has no shape", input.name);
  Integers shape;
  for (const Extent& extent : *input.shape) {
    if (const auto* name = std::get_if<std::string>(&extent); name == nullptr) {
      shape.push_back(std::get<int64_t>(extent));
    } else if (options.dims.contains(*name)) {
      shape.push_back(options.dims.at(*name));
    } else {
      const bool is_batch = name->find("batch") != std::string::npos ||
                            (shape.empty() && name->find("past") == std::string::npos);
      shape.push_back(is_batch ? 1 : 0);
    }
  }
  return {input.dtype, shape};
}

std::optional<std::size_t> find_output(const Model& model, std::string_view name) {
  const auto found = std::ranges::find(model.outputs(), name, &TensorInfo::name);
  if (found == model.outputs().end()) return std::nullopt;
  return found - model.outputs().begin();
}

/// "past_key_values.0.key" comes from "present.0.key", and "past_conv.0" from "present_conv.0".
std::optional<std::size_t> find_present(const Model& model, const std::string& input) {
  for (const std::string_view prefix : {"past_key_values", "past"}) {
    if (!input.starts_with(prefix)) continue;
    if (const auto found = find_output(model, "present" + input.substr(prefix.size())))
      return found;
  }
  return std::nullopt;
}

}  // namespace

DecoderLayout::DecoderLayout(const Model& model, const SessionOptions& options) {
  for (const TensorInfo& input : model.inputs()) {
    if (const auto output = find_present(model, input.name)) {
      caches_.push_back(
          {input.name, model.outputs()[*output].name, *output, initial_cache(input, options)});
    } else if (row_of(input.name, {}, 0) && !is_float(input.dtype)) {
      others_.push_back(input);
    } else {
      fail(ErrorKind::unsupported,
           "cannot generate with this model: its input \"{}\", {}, is not the tokens, their mask "
           "or positions, or a past with a present",
           input.name, input);
    }
  }
  const auto tokens = std::ranges::find(others_, kTokens, &TensorInfo::name);
  const auto logits = find_output(model, "logits");
  if (tokens == others_.end() || !logits || caches_.empty()) {
    fail(ErrorKind::unsupported,
         "cannot generate with this model: it needs the input \"input_ids\", the output "
         "\"logits\", and a cache; export it with past keys and values");
  }
  std::ranges::sort(caches_, {}, &Cache::past);
  logits_output_ = *logits;
  const auto& shape = tokens->shape;
  takes_one_token_ = shape && !shape->empty() && shape->back() == Extent(1);
  is_merged_ = std::ranges::find(others_, kHasPast, &TensorInfo::name) != others_.end();
  long_context_ = model.state().long_context();
}

/// Optimum traces the graph with a past on one token, so it may have no causal mask.
int64_t DecoderLayout::tokens_per_run(int64_t past, int64_t wanted) const {
  if (takes_one_token_ || (is_merged_ && past > 0)) return 1;
  return is_merged_ ? INT64_MAX : wanted;
}

Tensors DecoderLayout::inputs(std::span<const int64_t> tokens, int64_t past) const {
  Tensors tensors;
  for (const TensorInfo& input : others_) {
    const Integers row = row_of(input.name, tokens, past).value_or(Integers());
    tensors.emplace(input.name, tensor_of(input, row));
  }
  return tensors;
}

}  // namespace tilewright

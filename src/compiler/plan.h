// A plan: shaders, and their dispatches over numbered slots. It is data that holds nothing of a
// device, though it refers to the bytes of the model's constants and to the compiler's symbols. It
// serves all sizes that pass the guards under which it was made.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/effort.h"
#include "graph/value.h"
#include "shader/passes/chunks.h"
#include "shader/shader.h"

namespace tilewright {

/// A place for a tensor. The runtime gives it a part of a buffer.
struct Slot {
  enum class Kind : std::uint8_t {
    temporary,  ///< In the arena, from barrier group `first` to `last`.
    weight,     ///< The same in every run.
    given,      ///< An input, or the result of an earlier stage.
    kept,       ///< A result.
  };

  /// Elements that the model holds. They are narrowed if the slot's type is another.
  struct Constant {
    DType dtype = f32;
    Blob data;
  };

  Kind kind = Kind::temporary;
  Hash key = 0;       ///< The hash of its value or, for a weight, of that and its layout.
  DType dtype = f32;  ///< As it is stored.
  Shape shape = {};
  Expr bytes = {};
  int first = -1;
  int last = -1;
  std::optional<Constant> constant = {};  ///< For a weight that is uploaded, not computed.
  std::string origin = {};                ///< The model's node that makes it, for errors.
};

/// A dispatch, or a loop over other steps.
struct Step {
  int shader = -1;              ///< In Plan::shaders. A loop has none.
  std::vector<int> slots = {};  ///< For each of its buffers. The first is its result.
  std::vector<Chunk> bindings = {};
  Exprs uniforms = {};
  Expr count = {};              ///< Workgroups, or trips.
  bool allows_surplus = false;  ///< More workgroups than `count` do no harm.
  Expr work = 0;  ///< Its time, roughly, in multiply-adds. It bounds the length of a submission.

  /// The steps of one barrier group are independent, and have no barrier between them.
  int barrier_group = 0;

  std::vector<std::string> nodes = {};  ///< As in KernelTime.
  std::string description = {};
  std::string tuning_key = {};
  Effort effort = {};  ///< At the sizes for which it was planned.

  std::vector<Step> body = {};
  std::vector<std::pair<int, int>> swaps = {};  ///< Slots that change places after each trip.

  bool is_loop() const { return shader < 0; }
};

struct Plan {
  std::vector<Shader> shaders;  ///< No two are the same.
  std::vector<Slot> slots;

  /// By a weight's slot, the steps that compute it from other weights. They run once. A weight that
  /// was already loaded when the plan was made has none.
  std::map<int, std::vector<Step>> setup;

  std::vector<Step> steps;

  /// What each run must supply as i32, in the slot whose key is kGrowingSizes. See growing_sizes.h.
  Exprs growing_sizes;
};

inline constexpr Hash kGrowingSizes = 1;

/// Calls `visit` once with each step that has a shader, those of the setup first.
void for_each_dispatch(const Plan& plan, const std::function<void(const Step&)>& visit);

/// A temporary slot for `value`. Throws if it is too large at the present sizes.
Slot slot_for(const Value& value, DType dtype, const Capabilities& caps);

/// The length of a slot's binding. Throws if the device cannot bind or address it.
int64_t slot_bytes(const Slot& slot, std::span<const int64_t> symbols, const Capabilities& caps);

}  // namespace tilewright

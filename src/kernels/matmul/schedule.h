// The ways to run a matrix product with workgroups, as data.
#pragma once

#include <vector>

#include "kernels/matmul/problem.h"
#include "kernels/mma/tile_layout.h"
#include "kernels/schedule_text.h"
#include "target/target.h"

namespace tilewright {

struct MatmulSchedule {
  using Problem = MatmulProblem;

  enum class Form : std::uint8_t {
    registers,  ///< Tiles in workgroup memory, and `work` outputs in each invocation's registers.
    matrices,   ///< The same, with `work` outputs in each subgroup's cooperative matrices.
    vector,     ///< A few rows, and no tiles: `slices` invocations share each `work_n` columns.
  };

  Form form = Form::registers;
  int tile_m = 1;  ///< These six, and `interleaved`, are as in Tiling.
  int tile_n = 1;
  int tile_k = 1;
  int work_m = 1;
  int work_n = 1;
  int slices = 1;
  int split = 1;  ///< Parts of k that run in different workgroups, and that a second pass adds.

  /// 0: load a tile, then multiply it. 1: load the next into registers meanwhile. 2: and keep two
  /// in workgroup memory, which saves a barrier. In the vector form, 0 keeps the loop from being
  /// unrolled, and 2 copies the rows of A to workgroup memory first.
  int stages = 1;

  bool interleaved = true;

  /// B is packed weights, which go from their buffer to registers and not through workgroup memory.
  bool direct = false;

  /// `text` is of a form that has workgroups.
  static MatmulSchedule from(const ScheduleText& text);
  ScheduleText text() const;

  Tiling tiling(const MatmulProblem& problem) const;

  /// The loop over tiles is unrolled this many times, and k is padded to suit. Two sets of packed
  /// weights then take turns in their registers, where otherwise one is copied to the other.
  int steps_at_once() const { return direct && stages == 2 ? 2 : 1; }

  /// In the vector form: 4 if packed dot products do the multiplying, and otherwise 1.
  int terms_at_once(const MatmulProblem& problem) const {
    return problem.types.operands == i8 && problem.narrow_registers && tile_k / slices % 4 == 0 ? 4
                                                                                                : 1;
  }
};

/// Whether a target is best given MatmulProblem::narrow_registers, for operands that are stored in
/// this type.
bool keeps_operands_narrow(DType operands, const Target& target);

/// For a `direct` schedule: of how many matrices side by side the columns are ordered as
/// MatrixPart::gathered does, so that an invocation's accumulators are runs of the result and can
/// be written as they are. It is 0 if the device's layout does not allow that.
int gathered_matrices(const ProductTypes& types, const Capabilities& caps);

/// In the vector form, each slice's part of each step of each row is a row of this.
TileLayout layout_of_a(const MatmulSchedule& schedule, const MatmulProblem& problem);
TileLayout layout_of_b(const MatmulSchedule& schedule, const MatmulProblem& problem);

/// The vectors of workgroup memory that a schedule takes.
int shared_vectors(const MatmulSchedule& schedule, const MatmulProblem& problem,
                   const Capabilities& caps);

std::optional<std::string> why_invalid(const MatmulSchedule& schedule, const MatmulProblem& problem,
                                       const Capabilities& caps);

/// There are none if the device has no workgroups, or the accumulators are not of 32 bits.
std::vector<MatmulSchedule> candidates(const MatmulProblem& problem, const Target& target);

/// With tiles, an estimate of the time in cycles, from the rates in the target's profile. The cost
/// of the vector form has no unit, and compares only with others of that form.
double cost(const MatmulSchedule& schedule, const MatmulProblem& problem, const Target& target);

/// Whether the vector form unrolls its loop, so that the loads of all its `steps` start at once.
inline bool loads_all_steps_at_once(const MatmulSchedule& schedule, const MatmulProblem& problem,
                                    int64_t steps) {
  return schedule.stages > 0 && steps <= 16 && !problem.decodes;
}

/// 8×8 invocations with 4×4 outputs each, or 4×1 if there are few rows.
MatmulSchedule textbook_schedule(const MatmulProblem& problem);

/// An estimate of how many each invocation has live in the main loop.
double registers(const MatmulSchedule& schedule, const MatmulProblem& problem,
                 const Target& target);

}  // namespace tilewright

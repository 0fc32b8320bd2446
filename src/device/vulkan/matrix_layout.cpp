#include "device/vulkan/matrix_layout.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/error.h"
#include "shader/kernel.h"
#include "shader/print/print.h"

namespace tilewright::vulkan {
namespace {

/// The matrices whose layouts are asked for. B comes first, and the others must be alike.
std::vector<MatrixDeclaration> probed_matrices(const Capabilities& caps) {
  const MatrixMultiply halves{caps.matrix_shape(f16, f32), f16, f32};
  std::vector<MatrixDeclaration> matrices{{"b", MatrixUse::b, halves},
                                          {"a", MatrixUse::a, halves},
                                          {"sum", MatrixUse::accumulator, halves}};
  if (!caps.has_matrices(i8, i32)) return matrices;
  const MatrixShape shape = caps.matrix_shape(i8, i32);
  if (shape.m == halves.shape.m && shape.n == halves.shape.n)
    matrices.push_back({"sum", MatrixUse::accumulator, {shape, i8, i32}});
  return matrices;
}

/// Each lane stores the offsets of its elements of one square matrix after another.
Shader probe(const Capabilities& caps) {
  const int side = caps.matrix_shape(f16, f32).n;
  Kernel k = Kernel::of_groups("matrix_layout", caps, 1, caps.subgroup_size);
  const int result = k.add_buffer();
  for (int stored = 0; const MatrixDeclaration& matrix : probed_matrices(caps)) {
    const DType dtype = matrix.dtype();
    const int lanes = 16 / bytes_of(dtype);
    const int vectors = side * side / lanes;
    const Shared offsets = k.shared("offsets", vectors, 4);
    k.loop("round", ceil_div(Expr(vectors), k.invocations()), [&](const Expr& round) {
      const Expr vector = round * k.invocations() + k.local_id();
      Exprs elements;
      for (int lane = 0; lane < lanes; ++lane)
        elements.push_back(cast(dtype, cast(f32, vector * lanes + lane)));
      k.when(vector < vectors, [&] { k.store(offsets, vector, pack_words(elements)); });
    });
    k.barrier();
    const MatrixPlace place{offsets, 0, side / lanes, matrix.use == MatrixUse::b};
    Exprs found =
        unpack_words(k.words_of(k.load(matrix.name, matrix.use, matrix.multiply, place)), dtype);
    for (Expr& offset : found) offset = cast(i32, offset);
    k.store(result, (stored++ * k.invocations() + k.local_id()) * found.size(), found);
  }
  return print(k).shader;
}

/// Starts something that completes by callback, and returns its result.
template <class Result, class Start>
Result await(Gpu& gpu, const Start& start) {
  std::optional<Result> result;
  std::exception_ptr failure;
  start([&](std::exception_ptr error, Result outcome) {
    failure = std::move(error);
    result = std::move(outcome);
  });
  while (!result) gpu.poll(std::chrono::milliseconds(100));
  if (failure) std::rethrow_exception(failure);
  return std::move(*result);
}

std::vector<std::int32_t> run_probe(Gpu& gpu, std::size_t words) {
  std::vector<std::int32_t> found(words);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(found));
  const Region region{gpu.allocate(std::ssize(bytes)), 0, std::ssize(bytes)};
  const auto pipelines = await<Gpu::Pipelines>(
      gpu, [&](const Gpu::Compiled& done) { gpu.compile({probe(gpu.capabilities())}, {}, done); });
  const Dispatch dispatch{.pipeline = pipelines.front(), .bindings = {region}, .uniforms = {}};
  await<std::vector<double>>(gpu, [&](const Gpu::Completed& done) {
    gpu.submit({.recording = gpu.record({dispatch}, Timing::none), .downloads = {{region, bytes}}},
               done);
  });
  return found;
}

/// The layout that gives these offsets, lane after lane. Rows and columns can be told apart only if
/// each bit of a lane's number is one bit of the offset.
std::optional<MatrixLayout> layout_of(std::span<const std::int32_t> offsets, std::size_t lanes) {
  const std::size_t own = offsets.size() / lanes;
  MatrixLayout layout{.elements = {offsets.data(), offsets.data() + own}, .lane_bits = {}};
  for (std::size_t lane = 1; lane < lanes; lane *= 2)
    layout.lane_bits.push_back(offsets[own * lane]);
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    int offset = layout.elements[i % own];
    for (std::size_t lane = i / own; const int step : layout.lane_bits) {
      if (!std::has_single_bit<unsigned>(step) || (offset & step) != 0) return std::nullopt;
      offset += lane % 2 == 1 ? step : 0;
      lane /= 2;
    }
    if (offsets[i] != offset) return std::nullopt;
  }
  return layout;
}

}  // namespace

MatrixLayouts find_matrix_layouts(Gpu& gpu) {
  const Capabilities& caps = gpu.capabilities();
  if (!caps.stable_matrix_layout || !caps.has_matrices(f16, f32)) return {};
  const auto [m, n, k] = caps.matrix_shape(f16, f32);
  if (m != n || n != k) return {};
  const auto size = static_cast<std::size_t>(m) * n;
  std::vector<std::int32_t> found;
  try {
    found = run_probe(gpu, size * probed_matrices(caps).size());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::device_lost || error.kind() == ErrorKind::out_of_memory) throw;
    return {};  // A driver that cannot compile this can still run f32.
  }

  const std::span<const std::int32_t> others = std::span(found).subspan(size);
  if (!std::ranges::equal(others.subspan(size), others.first(others.size() - size))) return {};
  return {.accumulators = layout_of(others.first(size), caps.subgroup_size),
          .b = layout_of(std::span(found).first(size), caps.subgroup_size)};
}

}  // namespace tilewright::vulkan

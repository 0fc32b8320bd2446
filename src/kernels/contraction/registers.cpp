#include <algorithm>
#include <unordered_map>

#include "kernels/contraction/forms.h"

namespace tilewright {
namespace {

constexpr int kRun = 4;

/// Where in the tile the outputs of invocation `worker` lie along one axis. They come in runs, so
/// that each is one vector.
Exprs places(const Expr& worker, int workers, int work, bool interleaved) {
  const int run = std::min(work, kRun);
  Exprs result;
  for (int i = 0; i < work; ++i) {
    result.push_back(interleaved ? (i / run * workers + worker) * run + i % run
                                 : worker * work + i);
  }
  return result;
}

/// Reads elements of a tile, loading each vector once.
class Fragment {
 public:
  Fragment(Kernel& k, const Tile& tile, DType dtype) : k_(k), tile_(tile), dtype_(dtype) {}

  Expr at(const Expr& outer, const Expr& depth) {
    const Expr index = tile_.vector_at(outer, depth);
    Exprs& words = loaded_[index.hash()];
    if (words.empty()) words = k_.load(tile_.memory, index);
    return bitcast(dtype_, words[((tile_.layout.along_k ? depth : outer) % kRun).id()]);
  }

 private:
  Kernel& k_;
  const Tile& tile_;
  DType dtype_;
  std::unordered_map<Hash, Exprs> loaded_;
};

}  // namespace

void multiply_in_registers(Hooks& hooks) {
  Kernel& k = hooks.kernel();
  const Schedule& s = hooks.schedule();
  const DType dtype = hooks.problem().sum;
  const int across = s.tile_n / s.work_n;
  const Exprs rows = places(k.local_id() / across, s.tile_m / s.work_m, s.work_m, s.interleaved);
  const Exprs columns = places(k.local_id() % across, across, s.work_n, s.interleaved);

  std::vector<Var> sums;
  for (int i = 0; i < s.work_m * s.work_n; ++i)
    sums.push_back(k.var("sum", integer_constant(dtype, 0)));

  const Shared memory = k.shared("tiles", operand_vectors(s, hooks.problem()), 4);
  for_each_tile(hooks, memory, [&](const Tile& tile_a, const Tile& tile_b) {
    const auto multiply_run = [&](const Expr& run) {
      Fragment a(k, tile_a, dtype);
      Fragment b(k, tile_b, dtype);
      for (int i = 0; i < kRun; ++i) {
        Exprs across_b;
        for (const Expr& column : columns) across_b.push_back(b.at(column, run * kRun + i));
        for (auto sum = sums.begin(); const Expr& row : rows) {
          const Expr from_a = a.at(row, run * kRun + i);
          for (const Expr& from_b : across_b) {
            sum->set(*sum + from_a * from_b);
            ++sum;
          }
        }
      }
    };
    k.loop("run", s.tile_k / kRun, multiply_run, Unroll::yes);
  });

  for (int i = 0; i < std::ssize(sums); i += kRun) {
    Exprs run;
    for (int lane = 0; lane < kRun; ++lane) run.push_back(k.let("total", sums[i + lane]));
    hooks.write(rows[i / s.work_n], columns[i % s.work_n], run);
  }
}

}  // namespace tilewright

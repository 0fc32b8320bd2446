#include "kernels/contraction/forms.h"
#include "kernels/contraction/product.h"

namespace tilewright {
namespace {

class MatrixProduct final : public Product {
 public:
  MatrixProduct(Kernel& k, const Schedule& schedule)
      : k_(k),
        s_(schedule),
        shape_(k.caps().matrices.front()),
        down_(s_.tile_m / s_.work_m),
        rows_(s_.work_m / shape_.m),
        columns_(s_.work_n / shape_.n) {
    const Exprs counts{s_.slices, down_, s_.tile_n / s_.work_n};
    const Exprs place = unflatten(k_.local_id() / k_.caps().subgroup_size, counts);
    slice_ = place[0];
    band_ = place[1];
    first_column_ = place[2] * s_.work_n;
    for (int i = 0; i < rows_ * columns_; ++i) sums_.push_back(k_.zero_matrix("sum", shape_));
  }

  void add(const Tile& tile_a, const Tile& tile_b) override {
    const auto multiply_at = [&](const Expr& index) {
      multiply(tile_a, index,
               [&](int j) { return load(MatrixUse::b, tile_b, column(j), depth(index)); });
    };
    k_.loop("depth", depths(), multiply_at, Unroll::yes);
  }

  /// Adds every tile's product, with this subgroup's share of B in registers. Each matrix of it is
  /// replaced by the next step's as soon as it has been used.
  void add_packed(Hooks& hooks, Shared memory) {
    std::vector<std::vector<Var>> held;
    const auto read = [&](const Expr& step, int i) {
      return hooks.packed_b(step, column(i % columns_), depth(i / columns_));
    };
    for (int i = 0; i < depths() * columns_; ++i) {
      held.emplace_back();
      for (const Expr& word : read(0, i)) held[i].push_back(k_.var("held", word));
    }
    for_each_tile(hooks, memory, [&](const Tile& tile_a, const Tile&, const Ahead& ahead) {
      for (int index = 0; index < depths(); ++index) {
        const auto own = [&](int j) -> auto& { return held[index * columns_ + j]; };
        const auto take = [&](int j) {
          return k_.matrix_of("b", MatrixUse::b, shape_, {own(j).begin(), own(j).end()});
        };
        multiply(tile_a, index, take, [&](int j) {
          ahead([&](const Expr& step) {
            const Exprs words = read(step, index * columns_ + j);
            for (std::size_t word = 0; word < words.size(); ++word) own(j)[word].set(words[word]);
          });
        });
      }
    });
  }

  void scale_rows(Shared factors) override {
    for (int i = 0; i < rows_; ++i) {
      // With a stride of 0, every column is the same.
      const Matrix factor = k_.load("factor", MatrixUse::sum, shape_, {factors, row(i), 0, true});
      for (int j = 0; j < columns_; ++j) k_.scale(sum(i, j), factor);
    }
  }

  void store(const Tile& tile) override {
    for (int i = 0; i < rows_; ++i) {
      for (int j = 0; j < columns_; ++j)
        k_.store(sum(i, j), {tile.memory, tile.vector_at(row(i), column(j)), tile.layout.stride});
    }
  }

  void row_barrier() override { k_.subgroup_barrier(); }

  // Which lane holds which sum is the driver's secret, so they leave through workgroup memory, as
  // many rows of matrices at a time as it has room for.
  void drain(Shared memory, int vectors, int lanes, const Write& write) override {
    int batch = rows_;
    while (batch * staging_vectors(s_, shape_) > vectors || rows_ % batch != 0) --batch;
    const auto wait = [&] { s_.slices == 1 ? k_.subgroup_barrier() : k_.barrier(); };
    const auto drain_batch = [&](const Expr& round) {
      for (int i = 0; i < rows_ / batch; ++i)
        k_.when(round == i, [&] { stage(memory, i * batch, batch); });
      wait();
      write_staged(memory, round * batch * shape_.m, batch * shape_.m, lanes, write);
      if (batch < rows_) wait();
    };
    k_.loop("round", rows_ / batch, drain_batch, Unroll::yes);
  }

 private:
  Matrix sum(int i, int j) const { return sums_[i * columns_ + j]; }
  Expr row(int i) const { return band_ * s_.work_m + i * shape_.m; }
  Expr column(int j) const { return first_column_ + j * shape_.n; }
  int stride() const { return s_.tile_n / 4 + 1; }

  // A subgroup's matrices along the k of one tile.
  int depths() const { return s_.tile_k / s_.slices / shape_.k; }
  Expr depth(const Expr& index) const { return (slice_ * depths() + index) * shape_.k; }

  /// One of B's matrices is live at a time: holding them all spills registers.
  void multiply(const Tile& tile_a, const Expr& index, const std::function<Matrix(int j)>& take_b,
                const std::function<void(int j)>& done_with_b = {}) {
    std::vector<Matrix> a;
    for (int i = 0; i < rows_; ++i) a.push_back(load(MatrixUse::a, tile_a, row(i), depth(index)));
    for (int j = 0; j < columns_; ++j) {
      const Matrix b = take_b(j);
      for (int i = 0; i < rows_; ++i) k_.multiply_add(sum(i, j), a[i], b);
      if (done_with_b) done_with_b(j);
    }
  }

  Matrix load(MatrixUse use, const Tile& tile, const Expr& outer, const Expr& depth) {
    const bool column_major = tile.layout.along_k == (use == MatrixUse::b);
    return k_.load(use == MatrixUse::a ? "a" : "b", use, shape_,
                   {tile.memory, tile.vector_at(outer, depth), tile.layout.stride, column_major});
  }

  /// Stores `count` rows of this subgroup's matrices, from row `first` on.
  void stage(Shared memory, int first, int count) {
    for (int i = 0; i < count; ++i) {
      const Expr staged_row = ((slice_ * down_ + band_) * count + i) * shape_.m;
      for (int j = 0; j < columns_; ++j)
        k_.store(sum(first + i, j), {memory, staged_row * stride() + column(j) / 4, stride()});
    }
  }

  /// Writes the staged `height` rows of each subgroup, which start at row `first` of its own. The
  /// subgroups that have slices of the same sums share the work.
  void write_staged(Shared memory, const Expr& first, int height, int most_lanes,
                    const Write& write) {
    const int subgroup = k_.caps().subgroup_size;
    const int writers = subgroup * s_.slices;
    const int lanes = height * s_.work_n >= most_lanes * writers ? most_lanes : 4;
    const int runs = s_.work_n / lanes;
    const auto write_run = [&](const Expr& index) {
      const Expr number = (index * s_.slices + slice_) * subgroup + k_.local_id() % subgroup;
      const Expr line = number / runs;
      const Expr start = first_column_ + number % runs * lanes;
      k_.when(line < height, [&] {
        Exprs sums(lanes, 0.0F);
        for (int slice = 0; slice < s_.slices; ++slice) {
          const Expr staged_row = (slice * down_ + band_) * height + line;
          for (int lane = 0; lane < lanes; lane += 4) {
            const Exprs words = k_.load(memory, staged_row * stride() + (start + lane) / 4);
            for (int i = 0; i < 4; ++i) sums[lane + i] = sums[lane + i] + bitcast(f32, words[i]);
          }
        }
        write(band_ * s_.work_m + first + line, start, sums);
      });
    };
    k_.loop("run", ceil_div(Expr(height * runs), writers), write_run, Unroll::yes);
  }

  Kernel& k_;
  Schedule s_;
  MatrixShape shape_;
  int down_;     // Subgroups along m.
  int rows_;     // A subgroup's matrices along m,
  int columns_;  // and along n.
  Expr slice_, band_, first_column_;
  std::vector<Matrix> sums_;
};

}  // namespace

void multiply_by_packed(Hooks& hooks) {
  const Shared memory = hooks.kernel().shared("tiles", hooks.shared_vectors(), 4);
  MatrixProduct product(hooks.kernel(), hooks.schedule());
  product.add_packed(hooks, memory);
  hooks.write(product, memory);
}

std::unique_ptr<Product> matrix_product(Kernel& kernel, const Schedule& schedule) {
  return std::make_unique<MatrixProduct>(kernel, schedule);
}

}  // namespace tilewright

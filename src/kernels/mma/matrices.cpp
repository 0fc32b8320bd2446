
#include "kernels/mma/matrices.h"

#include <algorithm>
#include <map>

#include "kernels/mma/matrix_part.h"

namespace tilewright {

MatrixProduct::MatrixProduct(Kernel& k, const Tiling& tiling, int gathered)
    : k_(k),
      s_(tiling),
      instruction_(tiling.types.instruction(k.caps())),
      shape_(instruction_.shape),
      down_(s_.tile_m / s_.work_m),
      gathered_(gathered) {
  const Exprs counts{s_.slices, down_, s_.tile_n / s_.work_n};
  const Exprs place = unflatten(k_.local_id() / k_.caps().subgroup_size, counts);
  slice_ = place[0];
  band_ = place[1];
  first_column_ = place[2] * s_.work_n;
  for (int i = 0; i < rows() * columns(); ++i)
    accumulators_.push_back(k_.zero_matrix("sum", instruction_));
}

MatrixProduct::Take MatrixProduct::from(const Tile& tile, MatrixUse use, const Expr& index) {
  return [=, this](int i) {
    const bool is_a = use == MatrixUse::a;
    const Expr corner = tile.vector_at(is_a ? row(i) : column(i), depth(index));
    return k_.load(is_a ? "a" : "b", use, instruction_,
                   {tile.memory, corner, tile.layout.stride, tile.layout.along_k != is_a});
  };
}

/// Only one of B's matrices is loaded at a time, as holding them all spills registers.
void MatrixProduct::multiply(const Take& take_a, const Take& take_b,
                             const std::function<void(int j)>& done_with_b) {
  std::vector<Matrix> a;
  for (int i = 0; i < rows(); ++i) a.push_back(take_a(i));
  for (int j = 0; j < columns(); ++j) {
    const Matrix b = take_b(j);
    for (int i = 0; i < rows(); ++i) k_.multiply_add(accumulator(i, j), a[i], b);
    if (done_with_b) done_with_b(j);
  }
}

void MatrixProduct::add(const Tile& a, const Tile& b) {
  const auto multiply_at = [&](const Expr& index) {
    multiply(from(a, MatrixUse::a, index), from(b, MatrixUse::b, index));
  };
  k_.loop("depth", depths(), multiply_at, Unroll::yes);
}

void MatrixProduct::add(const Take& take_a, const Tile& b, int index) {
  multiply(take_a, from(b, MatrixUse::b, index));
}

void MatrixProduct::scale_rows(Shared factors) {
  for (int i = 0; i < rows(); ++i) {
    // With a stride of 0, every column is the same.
    const Matrix factor =
        k_.load("factor", MatrixUse::accumulator, instruction_, {factors, row(i), 0, true});
    for (int j = 0; j < columns(); ++j) k_.scale(accumulator(i, j), factor);
  }
}

void MatrixProduct::pass_through(const Tile& tile, const std::function<void()>& change) {
  const int at_once = tile.layout.depth / shape_.n;
  for (int first = 0; first < columns(); first += at_once) {
    const auto move_all = [&](const std::function<void(Matrix, const MatrixPlace&)>& move) {
      for (int i = 0; i < rows(); ++i) {
        for (int j = first; j < std::min(first + at_once, columns()); ++j) {
          const Expr corner = tile.vector_at(row(i), (j - first) * shape_.n);
          move(accumulator(i, j), {tile.memory, corner, tile.layout.stride});
        }
      }
      row_barrier();
    };
    move_all([&](Matrix sum, const MatrixPlace& place) { k_.store(sum, place); });
    change();
    row_barrier();
    move_all([&](Matrix sum, const MatrixPlace& place) { k_.reload(sum, place); });
  }
}

void MatrixProduct::copy_to(const Tile& tile) {
  for (int i = 0; i < rows(); ++i) {
    for (int j = 0; j < columns(); ++j)
      k_.store(accumulator(i, j),
               {tile.memory, tile.vector_at(row(i), column(j)), tile.layout.stride});
  }
}

void MatrixProduct::for_each_run(int i, const Write& take) {
  const MatrixPart part(k_);
  for (int first = 0; first < columns(); first += gathered_) {
    std::map<int, Exprs> runs;
    for (int j = 0; j < gathered_; ++j) {
      for (int e = 0; const Expr& word : k_.words_of(accumulator(i, first + j))) {
        Exprs& run = runs.try_emplace(part.rows_down(e), part.run() * gathered_).first->second;
        run[part.along_run(e++, j)] = bitcast(s_.types.accumulator, word);
      }
    }
    for (const auto& [down, run] : runs)
      take(part.row(0) + down, column(first) + part.first_gathered(gathered_), run);
  }
}

// Accumulators that are scattered along their rows, or that slices must add up, leave through
// workgroup memory: as many rows of matrices at a time as it has room for.
void MatrixProduct::store(Shared memory, int vectors, const Write& write) {
  if (gathered_ > 0 && s_.slices == 1) {
    for (int i = 0; i < rows(); ++i) {
      for_each_run(i, [&](const Expr& line, const Expr& start, const Exprs& run) {
        write(row(i) + line, start, run);
      });
    }
    return;
  }
  int batch = rows();
  while (batch * staging_vectors(s_, k_.caps()) > vectors || rows() % batch != 0) --batch;
  const auto wait = [&] { s_.slices == 1 ? k_.subgroup_barrier() : k_.barrier(); };
  const auto store_batch = [&](const Expr& round) {
    for (int i = 0; i < rows() / batch; ++i)
      k_.when(round == i, [&] { stage(memory, i * batch, batch); });
    wait();
    write_staged(memory, round * batch * shape_.m, batch * shape_.m, write);
    if (batch < rows()) wait();
  };
  k_.loop("round", rows() / batch, store_batch, Unroll::yes);
}

/// Stores `count` rows of this subgroup's matrices, from row `first` on.
void MatrixProduct::stage(Shared memory, int first, int count) {
  for (int i = 0; i < count; ++i) {
    const Expr staged_row = ((slice_ * down_ + band_) * count + i) * shape_.m;
    const auto store_run = [&](const Expr& line, const Expr& start, const Exprs& run) {
      for (auto values = run.begin(); values != run.end(); values += 4) {
        k_.store(memory, (staged_row + line) * stride() + (start + (values - run.begin())) / 4,
                 pack_words({values, values + 4}));
      }
    };
    if (gathered_ > 0) {
      for_each_run(first + i, store_run);
      continue;
    }
    for (int j = 0; j < columns(); ++j)
      k_.store(accumulator(first + i, j),
               {memory, staged_row * stride() + column(j) / 4, stride()});
  }
}

/// Writes the staged `height` rows of each subgroup, which start at row `first` of its own. The
/// subgroups that have slices of the same accumulators share the work.
void MatrixProduct::write_staged(Shared memory, const Expr& first, int height, const Write& write) {
  const int most_lanes = s_.types.result_lanes();
  const int subgroup = k_.caps().subgroup_size;
  const int writers = subgroup * s_.slices;
  const int lanes = height * s_.work_n >= most_lanes * writers ? most_lanes : 4;
  const int runs = s_.work_n / lanes;
  const auto write_run = [&](const Expr& index) {
    const Expr number = (index * s_.slices + slice_) * subgroup + k_.local_id() % subgroup;
    const Expr line = number / runs;
    const Expr start = first_column_ + number % runs * lanes;
    k_.when(line < height, [&] {
      Exprs values(lanes, integer_constant(s_.types.accumulator, 0));
      for (int slice = 0; slice < s_.slices; ++slice) {
        const Expr staged_row = (slice * down_ + band_) * height + line;
        for (int lane = 0; lane < lanes; lane += 4) {
          const Exprs words = k_.load(memory, staged_row * stride() + (start + lane) / 4);
          for (int i = 0; i < 4; ++i)
            values[lane + i] = values[lane + i] + bitcast(s_.types.accumulator, words[i]);
        }
      }
      write(band_ * s_.work_m + first + line, start, values);
    });
  };
  k_.loop("run", ceil_div(Expr(height * runs), writers), write_run, Unroll::yes);
}

std::unique_ptr<TileProduct> matrix_product(Kernel& kernel, const Tiling& tiling) {
  return std::make_unique<MatrixProduct>(kernel, tiling);
}

}  // namespace tilewright

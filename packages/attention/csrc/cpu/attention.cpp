// Attention on the CPU, a tile at a time. Each task owns the rows that it writes, so the backward
// pass visits every tile twice: once for its queries, and once for its keys.
#include <ATen/Parallel.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels.h"

namespace attention {
namespace {

constexpr int kTile = 64;
constexpr int kLargestDim = 128;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

using Row = std::array<float, kTile>;

// Some rows of keys or values, stored by column so that products with them vectorise.
class Tile {
 public:
  Tile(const View& view, int batch, int first, int count, int head, int dim) : dim_(dim) {
    for (int row = 0; row < kTile; ++row) {
      for (int column = 0; column < dim; ++column) {
        columns_[column][row] = row < count ? view.at<float>(batch, first + row, head)[column] : 0;
      }
    }
  }

  Row times(const float* vector) const {
    Row products = {};
    for (int column = 0; column < dim_; ++column) {
      for (int row = 0; row < kTile; ++row) {
        products[row] += vector[column] * columns_[column][row];
      }
    }
    return products;
  }

 private:
  std::array<Row, kLargestDim> columns_;
  int dim_;
};

void add_scaled(float* sum, float factor, const float* vector, int dim) {
  for (int column = 0; column < dim; ++column) {
    sum[column] += factor * vector[column];
  }
}

// A block of one sequence's rows, in one head.
struct Task {
  const Problem& problem;
  Sequence sequence;
  int batch;
  int head;
  Range rows;

  float* query_row(const View& view, int row, int in_head) const {
    return view.at<float>(batch, sequence.query_start + row, in_head);
  }
  float* key_row(const View& view, int row, int in_head) const {
    return view.at<float>(batch, sequence.key_start + row, in_head / problem.group());
  }
  Tile tile(const View& view, Range keys, int in_head) const {
    return {view,
            batch,
            sequence.key_start + keys.first,
            keys.end - keys.first,
            in_head / problem.group(),
            problem.dim};
  }
  Range seen_by(int query, Range keys) const {
    const Range all = sequence.keys_for({query, query + 1});
    return {std::max(all.first, keys.first), std::min(all.end, keys.end)};
  }
};

template <class Work>
void for_each_block(const Problem& problem, bool of_keys, const Work& work) {
  const int64_t blocks = blocks_in(of_keys ? problem.keys : problem.queries, kTile);
  const int heads = of_keys ? problem.key_heads : problem.heads;
  at::parallel_for(0, blocks * heads * problem.batch, 1, [&](int64_t first, int64_t end) {
    for (int64_t index = first; index < end; ++index) {
      const auto batch = static_cast<int>(index / blocks / heads);
      const Sequence sequence = problem.sequence(batch);
      const auto row = static_cast<int>(index % blocks) * kTile;
      const Range rows = {row, std::min(row + kTile, of_keys ? sequence.keys : sequence.queries)};
      if (rows.first < rows.end) {
        work(Task{problem, sequence, batch, static_cast<int>(index / blocks % heads), rows});
      }
    }
  });
}

template <class Work>
void for_each_key_tile(const Task& task, const Work& work) {
  const Range all = task.sequence.keys_for(task.rows);
  for (int first = all.first; first < all.end; first += kTile) {
    work(Range{first, std::min(first + kTile, all.end)});
  }
}

// A tile is summed apart from the total, which keeps rounding small over long rows.
void attend(const Task& task, int query, Range keys, const Tile& tile, float& largest, float& sum) {
  const Problem& problem = task.problem;
  const Range seen = task.seen_by(query, keys);
  const Row scores = tile.times(task.query_row(problem.q, query, task.head));
  float top = largest;
  for (int key = seen.first; key < seen.end; ++key) {
    top = std::max(top, scores[key - keys.first]);
  }
  const float base = top == -kInfinity ? 0 : top;
  std::array<float, kLargestDim> part = {};
  float weights = 0;
  for (int key = seen.first; key < seen.end; ++key) {
    const float weight = std::exp((scores[key - keys.first] - base) * problem.scale);
    weights += weight;
    add_scaled(part.data(), weight, task.key_row(problem.v, key, task.head), problem.dim);
  }
  const float shrink = std::exp((largest - base) * problem.scale);
  float* out = task.query_row(problem.out, query, task.head);
  for (int column = 0; column < problem.dim; ++column) {
    out[column] = out[column] * shrink + part[column];
  }
  sum = sum * shrink + weights;
  largest = top;
}

void forward_block(const Task& task) {
  const Problem& problem = task.problem;
  Row largest;
  largest.fill(-kInfinity);
  Row sums = {};
  for_each_key_tile(task, [&](Range keys) {
    const Tile tile = task.tile(problem.k, keys, task.head);
    for (int query = task.rows.first; query < task.rows.end; ++query) {
      attend(task, query, keys, tile, largest[query % kTile], sums[query % kTile]);
    }
  });
  for (int query = task.rows.first; query < task.rows.end; ++query) {
    const float sum = sums[query % kTile];
    float* out = task.query_row(problem.out, query, task.head);
    std::transform(out, out + problem.dim, out, [&](float x) { return sum == 0 ? 0 : x / sum; });
    *task.query_row(problem.lse, query, task.head) =
        sum == 0 ? kInfinity : largest[query % kTile] * problem.scale + std::log(sum);
  }
}

// Calls `use(query, key, weight, gradient of the product of the two)`.
template <class Use>
void differentiate(const Task& task, int head, Range queries, Range keys, const Use& use) {
  const Problem& problem = task.problem;
  const Tile key_tile = task.tile(problem.k, keys, head);
  const Tile value_tile = task.tile(problem.v, keys, head);
  for (int query = queries.first; query < queries.end; ++query) {
    const Row scores = key_tile.times(task.query_row(problem.q, query, head));
    const Row pulls = value_tile.times(task.query_row(problem.dout, query, head));
    const float lse = *task.query_row(problem.lse, query, head);
    const float delta = *task.query_row(problem.delta, query, head);
    const Range seen = task.seen_by(query, keys);
    for (int key = seen.first; key < seen.end; ++key) {
      const float weight = std::exp(scores[key - keys.first] * problem.scale - lse);
      use(query, key, weight, weight * (pulls[key - keys.first] - delta) * problem.scale);
    }
  }
}

// The output has been rounded to its dtype, so each row's delta is summed again from the weights.
void query_gradients(const Task& task) {
  const Problem& problem = task.problem;
  std::array<double, kTile> deltas = {};
  for_each_key_tile(task, [&](Range keys) {
    differentiate(task, task.head, task.rows, keys, [&](int query, int, float, float gradient) {
      deltas[query % kTile] += gradient;
    });
  });
  for (int query = task.rows.first; query < task.rows.end; ++query) {
    *task.query_row(problem.delta, query, task.head) =
        static_cast<float>(deltas[query % kTile] / problem.scale);
  }
  for_each_key_tile(task, [&](Range keys) {
    differentiate(task, task.head, task.rows, keys, [&](int query, int key, float, float gradient) {
      add_scaled(task.query_row(problem.dq, query, task.head), gradient,
                 task.key_row(problem.k, key, task.head), problem.dim);
    });
  });
}

void key_gradients(const Task& task) {
  const Problem& problem = task.problem;
  using Sums = std::array<std::array<float, kLargestDim>, kTile>;
  const Range all = task.sequence.queries_for(task.rows);
  for (int head = task.head * problem.group(); head < (task.head + 1) * problem.group(); ++head) {
    for (int first = all.first; first < all.end; first += kTile) {
      Sums dk = {};
      Sums dv = {};
      differentiate(task, head, {first, std::min(first + kTile, all.end)}, task.rows,
                    [&](int query, int key, float weight, float gradient) {
                      add_scaled(dv[key % kTile].data(), weight,
                                 task.query_row(problem.dout, query, head), problem.dim);
                      add_scaled(dk[key % kTile].data(), gradient,
                                 task.query_row(problem.q, query, head), problem.dim);
                    });
      for (int key = task.rows.first; key < task.rows.end; ++key) {
        add_scaled(task.key_row(problem.dk, key, head), 1, dk[key % kTile].data(), problem.dim);
        add_scaled(task.key_row(problem.dv, key, head), 1, dv[key % kTile].data(), problem.dim);
      }
    }
  }
}

}  // namespace

void cpu_forward(const Problem& problem) { for_each_block(problem, false, forward_block); }

void cpu_backward(const Problem& problem) {
  for_each_block(problem, false, query_gradients);
  for_each_block(problem, true, key_gradients);
}

}  // namespace attention

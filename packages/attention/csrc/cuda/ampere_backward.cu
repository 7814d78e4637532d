// A block takes 64 keys, 16 to a warp, and passes over every query that sees them, in each head of
// their group. It keeps the keys' and values' gradients, and adds to the queries' as it goes.
#include "cuda/ampere.cuh"

namespace attention {
namespace {

constexpr int kKeys = 64;
constexpr int kThreads = 128;

template <bool IsBfloat16>
__device__ __forceinline__ float2 unpack(uint32_t pair) {
  float2 values = {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000)};
  if constexpr (!IsBfloat16) {
    asm("{.reg .f16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b;}"
        : "=f"(values.x), "=f"(values.y)
        : "r"(pair));
  }
  return values;
}

// Each row's product of the output and its gradient, by as many threads as it has 16-byte pieces.
template <bool IsBfloat16, int Dim>
__global__ void __launch_bounds__(kThreads) delta_kernel(Problem problem) {
  constexpr int kPieces = Dim / 8;
  const Place place(blocks_in(problem.queries, kThreads / kPieces), problem.heads);
  const Sequence sequence = checked_sequence(problem, place.batch);
  const int query = (place.block * int64_t{kThreads} + threadIdx.x) / kPieces;
  const int row = sequence.query_start + query;
  const int piece = threadIdx.x % kPieces;
  float sum = 0;
  if (query < sequence.queries && piece * 8 < problem.dim) {
    const auto read = [&](const View& view) {
      return reinterpret_cast<const uint4*>(view.at<Element>(place.batch, row, place.head))[piece];
    };
    const auto product = [](uint32_t one, uint32_t other) {
      const float2 x = unpack<IsBfloat16>(one);
      const float2 y = unpack<IsBfloat16>(other);
      return x.x * y.x + x.y * y.y;
    };
    const uint4 a = read(problem.out);
    const uint4 b = read(problem.dout);
    sum = product(a.x, b.x) + product(a.y, b.y) + product(a.z, b.z) + product(a.w, b.w);
  }
  for (int distance = kPieces / 2; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(~0U, sum, distance);
  }
  if (query < sequence.queries && piece == 0) {
    *problem.delta.at<float>(place.batch, row, place.head) = sum;
  }
}

template <bool IsBfloat16, int Dim>
__global__ void __launch_bounds__(kThreads) backward_kernel(Problem problem) {
  extern __shared__ __align__(128) char memory[];
  __shared__ __align__(16) RowFacts facts;
  constexpr int kTileBytes = 64 * Dim * 2;
  const uint32_t key_tile = shared_address(memory);
  const uint32_t value_tile = key_tile + kTileBytes;
  const uint32_t query_tile = value_tile + kTileBytes;
  const uint32_t dout_tile = query_tile + kTileBytes;
  const uint32_t gradient_tile = dout_tile + kTileBytes;

  const Place place(blocks_in(problem.keys, kKeys), problem.key_heads);
  const Sequence sequence = checked_sequence(problem, place.batch);
  const int first = place.block * kKeys;
  if (first >= sequence.keys) {
    return;
  }
  const auto copy = [&](uint32_t tile, const View& view, int start, int head, int row, int end) {
    start_copy<64, Dim, kThreads>(tile, view.at<Element>(place.batch, start, head), view.row_stride,
                                  row, end, problem.dim);
  };
  copy(key_tile, problem.k, sequence.key_start, place.head, first, sequence.keys);
  copy(value_tile, problem.v, sequence.key_start, place.head, first, sequence.keys);
  finish_copies();

  const int own_row = threadIdx.x / 32 * 16;
  const Range queries = sequence.queries_for({first, first + kKeys});
  float dk[Dim / 2] = {};
  float dv[Dim / 2] = {};
  for (int head = place.head * problem.group(); head < (place.head + 1) * problem.group(); ++head) {
    for (int query = queries.first; query < queries.end; query += kQueryStep) {
      copy(query_tile, problem.q, sequence.query_start, head, query, sequence.queries);
      copy(dout_tile, problem.dout, sequence.query_start, head, query, sequence.queries);
      if (threadIdx.x < kQueryStep) {
        facts.load(problem, sequence, place.batch, head, query, threadIdx.x);
      }
      finish_copies();

      float scores[32] = {};
      float pulls[32] = {};
      uint32_t rows[Dim / 4];
      load_rows<kKeys>(rows, key_tile, own_row);
      multiply<IsBfloat16, true>(scores, rows, query_tile);
      load_rows<kKeys>(rows, value_tile, own_row);
      multiply<IsBfloat16, true>(pulls, rows, dout_tile);
      uint32_t weights[16];
      uint32_t gradients[16];
      differentiate<IsBfloat16>(scores, pulls, facts, sequence, query, first + own_row,
                                problem.scale, weights, gradients);
      share_gradients<kKeys>(gradients, gradient_tile, own_row);
      multiply<IsBfloat16, false>(dv, weights, dout_tile);
      multiply<IsBfloat16, false>(dk, gradients, query_tile);
      __syncthreads();

      // Here a warp has 16 queries.
#pragma unroll
      for (int step = 0; step < kKeys / 16; ++step) {
        load_square<kKeys, false, true>(gradients + 4 * step, gradient_tile, 16 * step, own_row);
      }
#pragma unroll
      for (int panel = 0; panel < Dim / 64; ++panel) {
        float share[32] = {};
        multiply<IsBfloat16, false>(share, gradients, key_tile + panel * kKeys * 128);
        add_to_dq(share, problem, sequence, place.batch, head, query + own_row, 64 * panel);
      }
    }
  }
  store_key_gradients<IsBfloat16>(dk, dv, problem, sequence, place.batch, place.head,
                                  first + own_row);
}

template <bool IsBfloat16, int Dim>
const char* delta(const Problem& problem, void* stream) {
  const int64_t blocks =
      int64_t{problem.batch} * problem.heads * blocks_in(problem.queries, kThreads / (Dim / 8));
  return launch(delta_kernel<IsBfloat16, Dim>, blocks, kThreads, 0, stream, problem);
}

template <bool IsBfloat16, int Dim>
const char* backward(const Problem& problem, void* stream) {
  const int64_t blocks =
      int64_t{problem.batch} * problem.key_heads * blocks_in(problem.keys, kKeys);
  return launch(backward_kernel<IsBfloat16, Dim>, blocks, kThreads, (4 * Dim + kKeys) * 64 * 2,
                stream, problem);
}

}  // namespace

const char* compute_delta(const Problem& problem, void* stream) {
  return ATTENTION_DISPATCH(delta, problem, stream);
}

const char* ampere_backward(const Problem& problem, void* stream) {
  return ATTENTION_DISPATCH(backward, problem, stream);
}

}  // namespace attention

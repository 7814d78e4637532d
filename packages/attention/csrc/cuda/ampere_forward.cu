// A block takes 128 queries, 16 to a warp. Values are copied while keys are multiplied, and the
// next keys while values are.
#include "cuda/ampere.cuh"

namespace attention {
namespace {

constexpr int kQueries = 128;
constexpr int kKeys = 64;
constexpr int kThreads = 256;

template <bool IsBfloat16, int Dim>
__global__ void __launch_bounds__(kThreads) forward_kernel(Problem problem) {
  extern __shared__ __align__(128) char memory[];
  const uint32_t query_tile = shared_address(memory);
  const uint32_t key_tile = query_tile + kQueries * Dim * 2;
  const uint32_t value_tile = key_tile + kKeys * Dim * 2;

  const int blocks = blocks_in(problem.queries, kQueries);
  const Place place(blocks, problem.heads);
  const Sequence sequence = checked_sequence(problem, place.batch);
  // Under a causal mask the last rows take longest, so they start first.
  const int first = (blocks - 1 - place.block) * kQueries;
  if (first >= sequence.queries) {
    return;
  }
  const Range keys = sequence.keys_for({first, first + kQueries});
  const auto copy_keys = [&](uint32_t tile, const View& view, int key) {
    const auto* rows =
        view.at<Element>(place.batch, sequence.key_start, place.head / problem.group());
    start_copy<kKeys, Dim, kThreads>(tile, rows, view.row_stride, key, keys.end, problem.dim);
  };
  start_copy<kQueries, Dim, kThreads>(
      query_tile, problem.q.at<Element>(place.batch, sequence.query_start, place.head),
      problem.q.row_stride, first, sequence.queries, problem.dim);
  if (keys.first < keys.end) {
    copy_keys(key_tile, problem.k, keys.first);
  }
  finish_copies();

  const int own_row = threadIdx.x / 32 * 16;
  uint32_t queries[Dim / 4];
  load_rows<kQueries>(queries, query_tile, own_row);
  float out[Dim / 2] = {};
  Softmax softmax(problem.scale);
  for (int key = keys.first; key < keys.end; key += kKeys) {
    copy_keys(value_tile, problem.v, key);
    float scores[kKeys / 2] = {};
    multiply<IsBfloat16, true>(scores, queries, key_tile);
    finish_copies();
    if (key + kKeys < keys.end) {
      copy_keys(key_tile, problem.k, key + kKeys);
    }
    softmax.weigh(scores, sequence, first + own_row, key);
    softmax.rescale(out);
    uint32_t weights[kKeys / 4];
    pack_all<IsBfloat16>(weights, scores);
    multiply<IsBfloat16, false>(out, weights, value_tile);
    finish_copies();
  }
  softmax.finish<IsBfloat16>(out, problem, sequence, place.batch, place.head, first + own_row);
}

template <bool IsBfloat16, int Dim>
const char* forward(const Problem& problem, void* stream) {
  const int64_t blocks =
      int64_t{problem.batch} * problem.heads * blocks_in(problem.queries, kQueries);
  return launch(forward_kernel<IsBfloat16, Dim>, blocks, kThreads, (kQueries + 2 * kKeys) * Dim * 2,
                stream, problem);
}

#define ATTENTION_QUOTE(...) #__VA_ARGS__
#define ATTENTION_TEXT(...) ATTENTION_QUOTE(__VA_ARGS__)

}  // namespace

const char* ampere_forward(const Problem& problem, void* stream) {
  return ATTENTION_DISPATCH(forward, problem, stream);
}

const char* missing_gpu_code() {
  cudaFuncAttributes attributes;
  const cudaError_t status = cudaFuncGetAttributes(&attributes, forward_kernel<false, 64>);
  if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction) {
    return nullptr;
  }
  cudaGetLastError();
  return ATTENTION_TEXT(__CUDA_ARCH_LIST__);
}

}  // namespace attention

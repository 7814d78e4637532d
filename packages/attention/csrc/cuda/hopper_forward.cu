// One thread feeds keys and values through two stages of shared memory. Each other group of four
// warps takes 64 queries, and works out one block's weights while the last block's are multiplied
// with their values.
#include "cuda/hopper.cuh"

namespace attention {
namespace {

constexpr int kKeys = 128;
constexpr int kStages = 2;

// Small heads spend more of their time on exponentials, which a third group helps to hide.
template <int Dim>
constexpr int kGroups = Dim == 64 ? 3 : 2;

struct Maps {
  CUtensorMap q, k, v;
};

__device__ __forceinline__ void await_turn(int group) {
  asm volatile("bar.sync %0, 256;" ::"r"(1 + group) : "memory");
}
__device__ __forceinline__ void give_turn(int group) {
  asm volatile("bar.arrive %0, 256;" ::"r"(1 + group) : "memory");
}

// The stages that the blocks of one tensor pass through.
template <int Dim>
struct Queue {
  static constexpr int kBytes = kKeys * Dim * 2;

  __device__ void start() {
    for (int stage = 0; stage < kStages; ++stage) {
      full[stage].start(1);
      empty[stage].start(4 * kGroups<Dim>);
    }
  }
  __device__ void push(int block, uint32_t tiles, const CUtensorMap& map, int batch, int row,
                       int head) {
    const int stage = block % kStages;
    empty[stage].wait(block / kStages - 1);
    full[stage].expect(kBytes);
    start_copy<kKeys, Dim>(tiles + stage * kBytes, map, batch, row, head, full[stage]);
  }
  __device__ uint32_t take(uint32_t block, uint32_t tiles) {
    full[block % kStages].wait(block / kStages);
    return tiles + block % kStages * kBytes;
  }
  __device__ void release(uint32_t block) {
    if (lane() == 0) {
      empty[block % kStages].arrive();
    }
  }

  Barrier full[kStages];
  Barrier empty[kStages];
};

template <bool IsBfloat16, int Dim>
__global__ void __launch_bounds__((kGroups<Dim> + 1) * kGroupThreads, 1)
    forward_kernel(const __grid_constant__ Problem problem, const __grid_constant__ Maps maps) {
  constexpr int kQueries = 64 * kGroups<Dim>;
  __shared__ Queue<Dim> key_queue, value_queue;
  __shared__ Barrier queries_loaded;
  const uint32_t query_tile = first_tile();
  const uint32_t key_tiles = query_tile + kQueries * Dim * 2;
  const uint32_t value_tiles = key_tiles + kStages * Queue<Dim>::kBytes;

  const int query_blocks = blocks_in(problem.queries, kQueries);
  const Place place(query_blocks, problem.heads);
  const Sequence sequence = problem.whole_sequence();
  // Under a causal mask the last rows take longest, so they start first.
  const int first = (query_blocks - 1 - place.block) * kQueries;
  const Range keys = sequence.keys_for({first, first + kQueries});
  const int blocks = blocks_in(keys.end - keys.first, kKeys);
  if (threadIdx.x == 0) {
    key_queue.start();
    value_queue.start();
    queries_loaded.start(1);
    publish_shared();
  }
  __syncthreads();

  if (const int group = warp_group(); group == kGroups<Dim>) {
    give_up_registers<Dim == 64 ? 32 : 24>();
    if (threadIdx.x % kGroupThreads == 0 && blocks > 0) {
      queries_loaded.expect(kQueries * Dim * 2);
      start_copy<kQueries, Dim>(query_tile, maps.q, place.batch, first, place.head, queries_loaded);
      const int head = place.head / problem.group();
      key_queue.push(0, key_tiles, maps.k, place.batch, keys.first, head);
      for (int block = 0; block < blocks; ++block) {
        const int key = keys.first + block * kKeys;
        if (block + 1 < blocks) {
          key_queue.push(block + 1, key_tiles, maps.k, place.batch, key + kKeys, head);
        }
        value_queue.push(block, value_tiles, maps.v, place.batch, key, head);
      }
    }
  } else {
    take_registers<Dim == 64 ? 160 : 240>();
    const uint32_t own_queries = query_tile + group * 64 * 128;
    const int query = first + __shfl_sync(~0U, threadIdx.x / 32, 0) * 16;
    float out[Dim / 2] = {};
    Softmax softmax(problem.scale);
    if (blocks > 0) {
      float scores[kKeys / 2];
      uint32_t weights[kKeys / 4];
      const auto start_scores = [&](int block) {
        const uint32_t tile = key_queue.take(block, key_tiles);
        begin_products();
        multiply_rows<IsBfloat16, kQueries, Dim>(scores, own_queries, tile);
        commit_products();
      };
      const auto weigh = [&](int block) {
        pin(scores);
        key_queue.release(block);
        softmax.weigh(scores, sequence, query, keys.first + block * kKeys);
      };
      const auto start_values = [&](int block) {
        const uint32_t tile = value_queue.take(block, value_tiles);
        pin(out);
        pin(weights);
        begin_products();
        accumulate<IsBfloat16>(out, weights, tile);
        commit_products();
      };

      queries_loaded.wait(0);
      start_scores(0);
      wait_for_products<0>();
      weigh(0);
      pack_all<IsBfloat16>(weights, scores);
      // The groups take turns at the tensor cores, so that some always have exponentials to do.
      const bool is_last = group == kGroups<Dim> - 1;
      if (is_last && blocks > 1) {
        give_turn(0);
      }
      for (int block = 1; block < blocks; ++block) {
        await_turn(group);
        start_scores(block);
        start_values(block - 1);
        if (!is_last || block + 1 < blocks) {
          give_turn(is_last ? 0 : group + 1);
        }
        wait_for_products<1>();
        weigh(block);
        pin(scores);
        wait_for_products<0>();
        pin(out);
        value_queue.release(block - 1);
        softmax.rescale(out);
        pack_all<IsBfloat16>(weights, scores);
      }
      start_values(blocks - 1);
      wait_for_products<0>();
      pin(out);
    }
    softmax.finish<IsBfloat16>(out, problem, sequence, place.batch, place.head, query);
  }
}

template <bool IsBfloat16, int Dim>
const char* forward(const Problem& problem, void* stream) {
  constexpr int kQueries = 64 * kGroups<Dim>;
  const Problem& p = problem;
  Maps maps;
  if (!describe(maps.q, p.q, p.batch, p.queries, p.heads, p.dim, kQueries) ||
      !describe(maps.k, p.k, p.batch, p.keys, p.key_heads, p.dim, kKeys) ||
      !describe(maps.v, p.v, p.batch, p.keys, p.key_heads, p.dim, kKeys)) {
    return kRefusedLayout;
  }
  return launch(forward_kernel<IsBfloat16, Dim>,
                int64_t{p.batch} * p.heads * blocks_in(p.queries, kQueries),
                (kGroups<Dim> + 1) * kGroupThreads,
                kTileAlignment + (kQueries + 2 * kStages * kKeys) * Dim * 2, stream, problem, maps);
}

}  // namespace

const char* hopper_forward(const Problem& problem, void* stream) {
  return ATTENTION_DISPATCH(forward, problem, stream);
}

}  // namespace attention

// A block takes 128 keys, 64 to each of two groups of four warps, and one more warp feeds it the
// queries that see them. The groups share the scores' gradients to make the queries' gradient: each
// makes half of its columns, or with small heads they take turns.
#include "cuda/hopper.cuh"

namespace attention {
namespace {

constexpr int kKeys = 128;
constexpr int kStages = 2;
constexpr int kGradientBytes = kKeys * kQueryStep * 2;

struct Maps {
  CUtensorMap q, k, v, dout;
};

template <bool IsBfloat16, int Dim>
__global__ void __launch_bounds__(3 * kGroupThreads, 1)
    backward_kernel(const __grid_constant__ Problem problem, const __grid_constant__ Maps maps) {
  constexpr int kKeyBytes = kKeys * Dim * 2;
  constexpr int kQueryBytes = kQueryStep * Dim * 2;
  __shared__ __align__(16) RowFacts facts[kStages];
  __shared__ Barrier keys_loaded, full[kStages], empty[kStages];
  const uint32_t key_tile = first_tile();
  const uint32_t value_tile = key_tile + kKeyBytes;
  const uint32_t query_tiles = value_tile + kKeyBytes;
  const uint32_t dout_tiles = query_tiles + kStages * kQueryBytes;
  const uint32_t gradient_tiles = dout_tiles + kStages * kQueryBytes;

  const Place place(blocks_in(problem.keys, kKeys), problem.key_heads);
  const Sequence sequence = problem.whole_sequence();
  const int first = place.block * kKeys;
  const Range queries = sequence.queries_for({first, first + kKeys});
  const Range heads = {place.head * problem.group(), (place.head + 1) * problem.group()};
  if (threadIdx.x == 0) {
    keys_loaded.start(1);
    for (int stage = 0; stage < kStages; ++stage) {
      full[stage].start(32 + 1);
      empty[stage].start(2 * kGroupThreads);
    }
    publish_shared();
  }
  __syncthreads();

  uint32_t turn = 0;
  if (const int group = warp_group(); group == 2) {
    give_up_registers<40>();
    if (threadIdx.x % kGroupThreads >= 32) {
      return;
    }
    if (lane() == 0) {
      keys_loaded.expect(2 * kKeyBytes);
      start_copy<kKeys, Dim>(key_tile, maps.k, place.batch, first, place.head, keys_loaded);
      start_copy<kKeys, Dim>(value_tile, maps.v, place.batch, first, place.head, keys_loaded);
    }
    for (int head = heads.first; head < heads.end; ++head) {
      for (int query = queries.first; query < queries.end; query += kQueryStep, ++turn) {
        const int stage = turn % kStages;
        empty[stage].wait(turn / kStages - 1);
        facts[stage].load(problem, sequence, place.batch, head, query, lane());
        facts[stage].load(problem, sequence, place.batch, head, query, lane() + 32);
        full[stage].arrive();
        if (lane() != 0) {
          continue;
        }
        full[stage].expect(2 * kQueryBytes);
        start_copy<kQueryStep, Dim>(query_tiles + stage * kQueryBytes, maps.q, place.batch, query,
                                    head, full[stage]);
        start_copy<kQueryStep, Dim>(dout_tiles + stage * kQueryBytes, maps.dout, place.batch, query,
                                    head, full[stage]);
      }
    }
  } else {
    take_registers<232>();
    const int own_row = __shfl_sync(~0U, threadIdx.x / 32, 0) * 16;
    float dk[Dim / 2] = {};
    float dv[Dim / 2] = {};
    keys_loaded.wait(0);
    for (int head = heads.first; head < heads.end; ++head) {
      for (int query = queries.first; query < queries.end; query += kQueryStep, ++turn) {
        const int stage = turn % kStages;
        const uint32_t query_tile = query_tiles + stage * kQueryBytes;
        const uint32_t dout_tile = dout_tiles + stage * kQueryBytes;
        // The other group may still be reading the last turn's.
        const uint32_t gradient_tile = gradient_tiles + turn % 2 * kGradientBytes;
        full[stage].wait(turn / kStages);

        float scores[32];
        float pulls[32];
        begin_products();
        multiply_rows<IsBfloat16, kKeys, Dim>(scores, key_tile + group * 64 * 128, query_tile);
        multiply_rows<IsBfloat16, kKeys, Dim>(pulls, value_tile + group * 64 * 128, dout_tile);
        commit_products();
        wait_for_products<0>();
        pin(scores);
        pin(pulls);

        uint32_t weights[16];
        uint32_t gradients[16];
        differentiate<IsBfloat16>(scores, pulls, facts[stage], sequence, query, first + own_row,
                                  problem.scale, weights, gradients);
        share_gradients<kKeys>(gradients, gradient_tile, own_row);
        publish_shared();
        pin(weights);
        pin(gradients);
        begin_products();
        accumulate<IsBfloat16>(dv, weights, dout_tile);
        accumulate<IsBfloat16>(dk, gradients, query_tile);
        commit_products();
        asm volatile("bar.sync 1, 256;" ::: "memory");
        wait_for_products<0>();
        pin(dk);
        pin(dv);
        empty[stage].arrive();

        if (Dim == 128 || turn % 2 == group) {
          const int panel = Dim == 128 ? group : 0;
          float share[32];
          begin_products();
          multiply_columns<IsBfloat16, kKeys>(share, gradient_tile, key_tile + panel * kKeys * 128);
          commit_products();
          wait_for_products<0>();
          pin(share);
          add_to_dq(share, problem, sequence, place.batch, head, query + own_row % 64, 64 * panel);
        }
      }
    }
    store_key_gradients<IsBfloat16>(dk, dv, problem, sequence, place.batch, place.head,
                                    first + own_row);
  }
}

template <bool IsBfloat16, int Dim>
const char* backward(const Problem& problem, void* stream) {
  const Problem& p = problem;
  Maps maps;
  if (!describe(maps.q, p.q, p.batch, p.queries, p.heads, p.dim, kQueryStep) ||
      !describe(maps.dout, p.dout, p.batch, p.queries, p.heads, p.dim, kQueryStep) ||
      !describe(maps.k, p.k, p.batch, p.keys, p.key_heads, p.dim, kKeys) ||
      !describe(maps.v, p.v, p.batch, p.keys, p.key_heads, p.dim, kKeys)) {
    return kRefusedLayout;
  }
  const int tiles = (2 * kKeys + 2 * kStages * kQueryStep) * Dim * 2 + 2 * kGradientBytes;
  return launch(backward_kernel<IsBfloat16, Dim>,
                int64_t{p.batch} * p.key_heads * blocks_in(p.keys, kKeys), 3 * kGroupThreads,
                kTileAlignment + tiles, stream, problem, maps);
}

}  // namespace

const char* hopper_backward(const Problem& problem, void* stream) {
  return ATTENTION_DISPATCH(backward, problem, stream);
}

}  // namespace attention

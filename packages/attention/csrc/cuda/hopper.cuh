// Hopper's copy engine, its barriers, and the products that four warps make together.
#pragma once

#include <cuda.h>

#include "cuda/fragments.cuh"

namespace attention {

constexpr int kGroupThreads = 128;
// The swizzle repeats over this many bytes, and tiles start on such a boundary.
constexpr int kTileAlignment = 1024;

// Describes a tensor to the copy engine, which then moves `tile_rows` by 64 columns at a time and
// gives zeros for what is outside. False if the driver refuses.
inline bool describe(CUtensorMap& map, const View& view, int batch, int rows, int heads, int dim,
                     int tile_rows) {
  static const auto encode = [] {
    void* function = nullptr;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();
  const auto bytes = [](int size, int64_t stride) -> cuuint64_t {
    return size > 1 ? 2 * stride : 16;
  };
  const cuuint64_t sizes[] = {cuuint64_t(dim), cuuint64_t(rows), cuuint64_t(heads),
                              cuuint64_t(batch)};
  const cuuint64_t strides[] = {bytes(rows, view.row_stride), bytes(heads, view.head_stride),
                                bytes(batch, view.batch_stride)};
  const cuuint32_t box[] = {64, cuuint32_t(tile_rows), 1, 1};
  const cuuint32_t steps[] = {1, 1, 1, 1};
  return encode != nullptr && encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 4, view.data, sizes,
                                     strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                     CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                     CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

constexpr const char* kRefusedLayout = "the driver refuses a tensor's layout";

class Barrier {
 public:
  __device__ void start(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address()), "r"(arrivals));
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address()) : "memory");
  }
  // Arrives, and holds the barrier until the copy engine has brought that many bytes.
  __device__ void expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                 : "memory");
  }
  // For its round of that number, from 0. Round -1 is over from the start.
  __device__ void wait(int round) {
    asm volatile(
        "{.reg .pred over;\n"
        "again: mbarrier.try_wait.parity.shared.b64 over, [%0], %1;\n"
        "@!over bra again;}" ::"r"(address()),
        "r"(round & 1)
        : "memory");
  }
  __device__ uint32_t address() const { return shared_address(&state_); }

 private:
  uint64_t state_;
};

// After shared memory is written in the ordinary way, and before the engines use it.
__device__ __forceinline__ void publish_shared() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

template <int Rows, int Dim>
__device__ __forceinline__ void start_copy(uint32_t tile, const CUtensorMap& map, int batch,
                                           int row, int head, Barrier& done) {
#pragma unroll
  for (int panel = 0; panel < Dim / 64; ++panel) {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(tile + panel * Rows * 128),
        "l"(&map), "r"(64 * panel), "r"(row), "r"(head), "r"(batch), "r"(done.address())
        : "memory");
  }
}

// The shuffle tells the compiler that the whole warp has one value.
__device__ __forceinline__ int warp_group() {
  return __shfl_sync(~0U, threadIdx.x / kGroupThreads, 0);
}

template <int Registers>
__device__ __forceinline__ void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
__device__ __forceinline__ void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

// Keeps the compiler from moving uses of registers across the products that run behind its back.
template <int N>
__device__ __forceinline__ void pin(float (&values)[N]) {
#pragma unroll
  for (int e = 0; e < N; ++e) {
    asm volatile("" : "+f"(values[e])::"memory");
  }
}
template <int N>
__device__ __forceinline__ void pin(uint32_t (&values)[N]) {
#pragma unroll
  for (int e = 0; e < N; ++e) {
    asm volatile("" : "+r"(values[e])::"memory");
  }
}

__device__ __forceinline__ void begin_products() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
__device__ __forceinline__ void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int StillRunning>
__device__ __forceinline__ void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(StillRunning) : "memory");
}

// An operand in a tile: its start, the bytes between panels and between eight rows, and its
// swizzle.
template <int Rows>
__device__ __forceinline__ uint64_t operand(uint32_t tile, int offset) {
  constexpr uint64_t kLayout =
      uint64_t{Rows * 128 / 16} << 16 | uint64_t{1024 / 16} << 32 | 1ULL << 62;
  return kLayout + (tile / 16 % (1 << 14) + offset / 16);
}

#define ATTENTION_8(i)                                                                  \
  "+f"(sum[i]), "+f"(sum[i + 1]), "+f"(sum[i + 2]), "+f"(sum[i + 3]), "+f"(sum[i + 4]), \
      "+f"(sum[i + 5]), "+f"(sum[i + 6]), "+f"(sum[i + 7])
#define ATTENTION_32(i) ATTENTION_8(i), ATTENTION_8(i + 8), ATTENTION_8(i + 16), ATTENTION_8(i + 24)
#define ATTENTION_FIRST_32                                                           \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, " \
  "%18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define ATTENTION_NEXT_32                                                            \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define ATTENTION_WGMMA(width, sums, operands, ...)                                                \
  if constexpr (IsBfloat16) {                                                                      \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" width "k16.f32.bf16.bf16 {" sums              \
                 "}, " operands ";"                                                                \
                 : __VA_ARGS__);                                                                   \
  } else {                                                                                         \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" width "k16.f32.f16.f16 {" sums "}, " operands \
                 ";"                                                                               \
                 : __VA_ARGS__);                                                                   \
  }

// One step of 16 in a product of two tiles. Unless `Adds`, it overwrites `sum`.
template <bool IsBfloat16, int Adds, int Transposes, int N>
__device__ __forceinline__ void step(float (&sum)[N], uint64_t left, uint64_t right) {
  if constexpr (N == 32) {
    ATTENTION_WGMMA("64", ATTENTION_FIRST_32, "%32, %33, %34, 1, 1, %35, %35",
                    ATTENTION_32(0) : "l"(left), "l"(right), "n"(Adds), "n"(Transposes))
  } else {
    ATTENTION_WGMMA("128", ATTENTION_FIRST_32 ", " ATTENTION_NEXT_32,
                    "%64, %65, %66, 1, 1, %67, %67", ATTENTION_32(0), ATTENTION_32(32) : "l"(left),
                    "l"(right), "n"(Adds), "n"(Transposes))
  }
}

// Starts `sum` = 64 rows of one tile times the transpose of another.
template <bool IsBfloat16, int LeftRows, int Dim, int N>
__device__ __forceinline__ void multiply_rows(float (&sum)[N], uint32_t left, uint32_t right) {
  step<IsBfloat16, 0, 0>(sum, operand<LeftRows>(left, 0), operand<2 * N>(right, 0));
#pragma unroll
  for (int k = 1; k < Dim / 16; ++k) {
    step<IsBfloat16, 1, 0>(sum, operand<LeftRows>(left, k / 4 * LeftRows * 128 + k % 4 * 32),
                           operand<2 * N>(right, k / 4 * 2 * N * 128 + k % 4 * 32));
  }
}

// Starts `sum` = the transpose of one panel times another.
template <bool IsBfloat16, int Rows>
__device__ __forceinline__ void multiply_columns(float (&sum)[32], uint32_t left, uint32_t right) {
  step<IsBfloat16, 0, 1>(sum, operand<Rows>(left, 0), operand<Rows>(right, 0));
#pragma unroll
  for (int k = 1; k < Rows / 16; ++k) {
    step<IsBfloat16, 1, 1>(sum, operand<Rows>(left, k * 2048), operand<Rows>(right, k * 2048));
  }
}

// Starts adding to `sum` the product of registers and a tile.
template <bool IsBfloat16, int N, int K>
__device__ __forceinline__ void accumulate(float (&sum)[N], const uint32_t (&left)[K],
                                           uint32_t tile) {
#pragma unroll
  for (int k = 0; k < K; k += 4) {
    const uint64_t right = operand<4 * K>(tile, k * 512);
    if constexpr (N == 32) {
      ATTENTION_WGMMA("64", ATTENTION_FIRST_32, "{%32, %33, %34, %35}, %36, 1, 1, 1, 1",
                      ATTENTION_32(0) : "r"(left[k]), "r"(left[k + 1]), "r"(left[k + 2]),
                      "r"(left[k + 3]), "l"(right))
    } else {
      ATTENTION_WGMMA("128", ATTENTION_FIRST_32 ", " ATTENTION_NEXT_32,
                      "{%64, %65, %66, %67}, %68, 1, 1, 1, 1", ATTENTION_32(0),
                      ATTENTION_32(32) : "r"(left[k]), "r"(left[k + 1]), "r"(left[k + 2]),
                      "r"(left[k + 3]), "l"(right))
    }
  }
}

__device__ __forceinline__ uint32_t first_tile() {
  extern __shared__ char memory[];
  return (shared_address(memory) + kTileAlignment - 1) / kTileAlignment * kTileAlignment;
}

}  // namespace attention

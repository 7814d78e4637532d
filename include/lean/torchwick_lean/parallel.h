// at::parallel_for and parallel_reduce. As in torch, they use threads only under -fopenmp, and cut
// the range at the same places, which decides how a reduction rounds.
#pragma once

#include <torchwick_lean/guard.h>

#ifdef _OPENMP
#include <omp.h>

#include <vector>
#endif

namespace at {
inline namespace torchwick_v1 {

inline int64_t divup(int64_t count, int64_t size) { return (count + size - 1) / size; }
inline void init_num_threads() { torchwick::lean::torch_state(TW_INITIALISE_THREADS); }
inline void set_num_threads(int count) { torchwick::lean::torch_state(TW_SET_THREAD_COUNT, count); }
inline int get_num_threads() {
  return static_cast<int>(torchwick::lean::torch_state(TW_THREAD_COUNT));
}
inline int get_thread_num() {
  return static_cast<int>(torchwick::lean::torch_state(TW_THREAD_NUMBER));
}
inline bool in_parallel_region() {
#ifdef _OPENMP
  if (omp_in_parallel() != 0) {
    return true;
  }
#endif
  return torchwick::lean::torch_state(TW_IN_PARALLEL_REGION) != 0;
}

}  // namespace torchwick_v1

namespace internal {
inline namespace torchwick_v1 {
constexpr int64_t GRAIN_SIZE = 32768;
}
}  // namespace internal
}  // namespace at

#ifdef _OPENMP
namespace torchwick::lean {

inline bool is_worth_threads(int64_t count, int64_t grain) {
  return count > grain && !at::in_parallel_region() && at::get_num_threads() > 1;
}

// The first exception to be thrown is thrown again here.
template <class Body>
void run_in_shares(int64_t begin, int64_t end, int64_t grain, const Body& body) {
  std::exception_ptr failure;
  // The binary's OpenMP may be another than torch's, and then knows nothing of its setting.
#pragma omp parallel num_threads(at::get_num_threads())
  {
    const int64_t team = omp_get_num_threads();
    const int64_t wanted = grain > 0 ? at::divup(end - begin, grain) : team;
    const int64_t share = at::divup(end - begin, wanted < team ? wanted : team);
    const int64_t first = begin + (omp_get_thread_num() * share);
    try {
      if (first < end) {
        const Guard guard(TW_GUARD_PARALLEL, omp_get_thread_num());
        body(first, end - first < share ? end : first + share);
      }
    } catch (...) {
#pragma omp critical(torchwick_failure)
      failure = failure ? failure : std::current_exception();
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace torchwick::lean
#endif

namespace at {
inline namespace torchwick_v1 {

template <class Body>
void parallel_for(int64_t begin, int64_t end, int64_t grain_size, const Body& body) {
  TORCH_INTERNAL_ASSERT_DEBUG_ONLY(grain_size >= 0);
  if (begin >= end) {
    return;
  }
#ifdef _OPENMP
  if (end - begin > 1 && torchwick::lean::is_worth_threads(end - begin, grain_size)) {
    torchwick::lean::run_in_shares(begin, end, grain_size, body);
    return;
  }
#endif
  const torchwick::lean::Guard guard(TW_GUARD_PARALLEL);
  body(begin, end);
}

template <class T, class Body, class Combine>
T parallel_reduce(int64_t begin, int64_t end, int64_t grain_size, const T identity,
                  const Body& body, [[maybe_unused]] const Combine& combine) {
  TORCH_CHECK(grain_size >= 0);
  if (begin >= end) {
    return identity;
  }
#ifdef _OPENMP
  if (torchwick::lean::is_worth_threads(end - begin, grain_size)) {
    // Wrapped, because threads cannot share a vector<bool>.
    struct Share {
      T result;
    };
    std::vector<Share> shares(static_cast<size_t>(get_num_threads()), Share{identity});
    torchwick::lean::run_in_shares(begin, end, grain_size, [&](int64_t first, int64_t last) {
      shares[static_cast<size_t>(get_thread_num())].result = body(first, last, identity);
    });
    T total = identity;
    for (const Share& share : shares) {
      total = combine(total, share.result);
    }
    return total;
  }
#endif
  const torchwick::lean::Guard guard(TW_GUARD_PARALLEL);
  return body(begin, end, identity);
}

}  // namespace torchwick_v1
}  // namespace at

// One call of attention as plain data, which every kernel takes.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define ATTENTION_ANYWHERE __host__ __device__ __forceinline__
#else
#define ATTENTION_ANYWHERE inline
#endif

namespace attention {

// Longer than any sequence, yet safe to add to a length.
constexpr int kUnlimited = 1 << 29;

// A tensor of (batch, row, head, column). Strides count elements, and columns are adjacent.
struct View {
  void* data = nullptr;
  int64_t batch_stride = 0;
  int64_t row_stride = 0;
  int64_t head_stride = 0;

  template <class T>
  ATTENTION_ANYWHERE T* at(int batch, int row, int head) const {
    return static_cast<T*>(data) + batch * batch_stride + row * row_stride + head * head_stride;
  }
};

// The rows from `first` up to `end`.
struct Range {
  int first;
  int end;
};

// One sequence's queries and keys, and which see which. The last query lines up with the last key.
struct Sequence {
  int query_start;  // in a packed tensor
  int key_start;
  int queries;
  int keys;
  int lowest;  // of a key's position less its query's
  int highest;

  ATTENTION_ANYWHERE bool sees(int query, int key) const {
    return (key < keys) & (key - query >= lowest) & (key - query <= highest);  // without branches
  }
  ATTENTION_ANYWHERE bool all_see(Range rows, Range columns) const {
    return sees(rows.first, columns.end - 1) && sees(rows.end - 1, columns.first);
  }
  ATTENTION_ANYWHERE Range keys_for(Range rows) const {
    return within(keys, rows.first + lowest, (rows.end < queries ? rows.end : queries) + highest);
  }
  ATTENTION_ANYWHERE Range queries_for(Range columns) const {
    return within(queries, columns.first - highest,
                  (columns.end < keys ? columns.end : keys) - lowest);
  }

 private:
  static ATTENTION_ANYWHERE Range within(int count, int first, int end) {
    const Range range = {first > 0 ? first : 0, end < count ? end : count};
    return range.first < range.end ? range : Range{0, 0};
  }
};

struct Problem {
  View q, k, v, out;
  View lse;  // float: the logarithm of each row's sum, and +inf for a row that sees nothing
  // For the backward pass. `delta` is laid out as `lse` is. `dq` is float, and starts as zeros.
  View dout, delta, dq, dk, dv;

  // Null unless sequences are packed. Then batch strides are zero, and lengths are the longest.
  const int32_t* query_starts = nullptr;
  const int32_t* key_starts = nullptr;
  int total_queries = 0;
  int total_keys = 0;

  int batch = 0;
  int queries = 0;
  int keys = 0;
  int heads = 0;
  int key_heads = 0;
  int dim = 0;
  int left = kUnlimited;
  int right = kUnlimited;
  float scale = 1;
  bool is_bfloat16 = false;

  ATTENTION_ANYWHERE int group() const { return heads / key_heads; }

  ATTENTION_ANYWHERE Sequence whole_sequence() const { return lined_up(0, 0, queries, keys); }

  ATTENTION_ANYWHERE Sequence sequence(int index) const {
    return query_starts == nullptr ? whole_sequence()
                                   : lined_up(query_starts[index], key_starts[index],
                                              query_starts[index + 1] - query_starts[index],
                                              key_starts[index + 1] - key_starts[index]);
  }

  ATTENTION_ANYWHERE Sequence lined_up(int query_start, int key_start, int rows,
                                       int columns) const {
    return {query_start, key_start, rows, columns, columns - rows - left, columns - rows + right};
  }

  ATTENTION_ANYWHERE bool holds(const Sequence& found) const {
    return found.query_start >= 0 && found.queries >= 0 && found.queries <= queries &&
           found.key_start >= 0 && found.keys >= 0 && found.keys <= keys &&
           found.queries <= total_queries - found.query_start &&
           found.keys <= total_keys - found.key_start;
  }
};

ATTENTION_ANYWHERE int blocks_in(int count, int size) { return (count + size - 1) / size; }

}  // namespace attention

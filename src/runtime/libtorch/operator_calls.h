// Calling an ATen operator through at::_ops::NAME::call, exactly as a full build does.
#pragma once

#include <torchwick/abi.h>

#include <span>
#include <string_view>

#include "runtime/libtorch/exports.h"
#include "runtime/libtorch/operator_index.h"

namespace torchwick::runtime {

// The most results that an entry point may have.
constexpr size_t kMostResults = sizeof(Returned) / sizeof(uint64_t);

// Whether the layouts of these parameters and results are known, and hold. `returns` is a Schema's.
bool can_call_directly(const EntryPoint& entry, std::string_view returns);

// There is a value for each parameter, and room for each result.
void call_directly(const EntryPoint& entry, const char* name, std::string_view returns,
                   std::span<const tw_value> values, tw_value* results);

// Frees the array of a result L, but not its tensors.
void free_list(const void* list);
// Drops what a result owns.
void release_result(const tw_value& result);

// What every operator needs: scalars, optionals, lists, and results of each kind.
extern const LayoutCheck operator_layout;
// c10::Stream, and so c10::cuda::CUDAStream.
extern const LayoutCheck stream_layout;

}  // namespace torchwick::runtime

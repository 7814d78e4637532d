// Read before all else of torch's in an extension that declares a class of torch's ahead of its
// header, as in `namespace at { class Tensor; }`.
//
// That would not be the class in at::torchwick_v1. So the inline namespace goes around torch's
// instead: any later `namespace at` then opens these, and names still differ from a full build's.
#pragma once

inline namespace torchwick_v1 {
namespace at {}
namespace c10 {}
namespace c10d {}
namespace caffe2 {}
namespace pybind11 {}
namespace torch {}
}  // namespace torchwick_v1

// It turns each header's `inline namespace torchwick_v1 {` into a block that is no scope.
#define torchwick_v1  \
  torchwick_unused {} \
  extern "C++"

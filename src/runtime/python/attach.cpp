#include "runtime/python/attach.h"

#include <atomic>
#include <mutex>

#include "runtime/cpython/embedded.h"
#include "runtime/libtorch/cuda.h"
#include "runtime/libtorch/python_objects.h"
#include "runtime/libtorch/references.h"
#include "runtime/python/record_check.h"
#include "support/version.h"

namespace torchwick::runtime {
namespace {

// It runs Python, which lets other threads run, so it changes nothing that they could see.
Libtorch read_facts(const TorchRelease& release) {
  Libtorch torch;
  torch.version = release.version;
  torch.has_gpu_support = !release.cuda.empty() || !release.hip.empty();
  torch.int_annotation = to_string(call_embedded("torch_facts.int_annotation", "").get());
  torch.has_pybind_3_1 = call_embedded("torch_facts.has_pybind_3_1", "").get() == Py_True;
  const Reference keys = call_embedded("torch_facts.dispatch_keys", "");
  Py_ssize_t next = 0;
  for (uint64_t* bits : {&torch.autograd_keys, &torch.view_key, &torch.mode_keys}) {
    *bits = PyLong_AsUnsignedLongLongMask(PyTuple_GetItem(keys.get(), next++));
  }
  PyObject* objects = call_embedded("torch_facts.objects", "").release();
  next = 0;
  for (PyObject** object :
       {&torch.tensor_class, &torch.tensor_base_class, &torch.default_generator, &torch.a_dtype,
        &torch.a_layout, &torch.a_memory_format, &torch.a_device}) {
    *object = PyTuple_GetItem(objects, next++);
  }
  return torch;
}

}  // namespace

void attach() {
  static std::atomic<bool> is_attached = false;
  if (is_attached) {
    return;
  }
  const TorchRelease release = TorchRelease::of_this_process();
  const Version series = Version::parse(release.version).series();
  if (series < Version::parse(TORCHWICK_OLDEST_LEAN_TORCH)) {
    throw std::runtime_error("lean extensions need torch " TORCHWICK_OLDEST_LEAN_TORCH
                             " or newer, and this is " +
                             release.version + "; upgrade torch, or build the extension here");
  }
  static std::once_flag once;
  std::call_once(once, [facts = read_facts(release)] {
    *libtorch = facts;
    AnyExport::find_all(find_cuda_export);
    tensor_layout.holds();
  });
  if (!tensor_layout.holds()) {
    throw_no_route("tensors");
  }
  tensor_object_layout.holds();
  // Calls must know before they start whether to leave the GIL. On a tested release the layouts
  // hold, so each is checked only when it is first needed.
  const bool is_tested =
      !is_anything_hidden() && series <= Version::parse(TORCHWICK_NEWEST_TESTED_TORCH);
  if (!(is_tested ? AnyExport::missing() : slow_features()).empty()) {
    calls_leave_gil = true;
  }
  is_attached = true;
}

std::vector<std::string> slow_features() {
  Strings names = AnyExport::missing();
  torchwick::append(names, LayoutCheck::failing());
  return names;
}

}  // namespace torchwick::runtime

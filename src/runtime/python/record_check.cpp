#include "runtime/python/record_check.h"

#include <torchwick/abi.h>

#include <stdexcept>

#include "record/build_record.h"
#include "runtime/cpython/objects.h"

namespace torchwick::runtime {
namespace {

// Empty for None.
std::string attribute_text(const Reference& owner, const char* name) {
  const Reference value = attribute(owner.get(), name);
  return value.get() != Py_None ? to_string(value.get()) : "";
}

std::string this_platform() {
  const Reference sysconfig = checked(PyImport_ImportModule("sysconfig"));
  return replace_all(to_string(call_method(sysconfig.get(), "get_platform", "").get()), "-", "_");
}

std::string this_python() {
  const Reference sys = checked(PyImport_ImportModule("sys"));
  const bool has_flags = PyObject_HasAttrString(sys.get(), "abiflags") != 0;
  return attribute_text(attribute(sys.get(), "implementation"), "cache_tag") +
         (has_flags            ? attribute_text(sys, "abiflags")
          : is_free_threaded() ? "t"
                               : "");
}

}  // namespace

TorchRelease TorchRelease::of_this_process() {
  const Reference torch = checked(PyImport_ImportModule("torch"));
  const Reference build = attribute(torch.get(), "version");
  return {attribute_text(torch, "__version__"), attribute_text(build, "cuda"),
          attribute_text(build, "hip")};
}

void check_record(std::string_view text) {
  const BuildRecord record = BuildRecord::parse(text);
  const std::string name = record.name.empty() ? "this extension" : record.name;
  const auto refuse = [&](const std::string& built_for, const std::string& actual) {
    throw std::runtime_error(name + " was built for " + built_for + ", and this is " + actual +
                             "; rebuild it here");
  };
  if (record.format > kRecordFormat) {
    throw std::runtime_error(name + " was built by a newer torchwick; upgrade torchwick");
  }
  if (record.table > TORCHWICK_TABLE_VERSION) {
    throw std::runtime_error(name + " needs a newer runtime: version " +
                             std::to_string(record.table) +
                             " of torchwick's table, and this one has version " +
                             std::to_string(TORCHWICK_TABLE_VERSION) + "; upgrade torchwick");
  }
  if (!record.platform.empty() && record.platform != this_platform()) {
    refuse(record.platform, this_platform());
  }
  const TorchRelease torch = TorchRelease::of_this_process();
  const Version series = Version::parse(torch.version).series();
  if (!record.torch.empty() && Version::parse(record.torch).series() != series) {
    refuse("torch " + record.torch, "torch " + torch.version);
  }
  if (record.oldest_torch.series() > series) {
    refuse("torch " + record.oldest_torch.text() + " or newer", "torch " + torch.version);
  }
  if (!record.python.empty() && record.python != this_python()) {
    refuse(record.python, this_python());
  }
  const Version cuda = Version::parse(torch.cuda);
  if (record.cuda_major != 0 && cuda && cuda.major() != record.cuda_major) {
    refuse("CUDA " + std::to_string(record.cuda_major), "a torch for CUDA " + torch.cuda);
  }
  // Its kernels would be given the streams of another runtime.
  if (record.rocm && cuda) {
    refuse("ROCm " + record.rocm.text(), "a torch for CUDA " + torch.cuda);
  }
  if (const Version hip = Version::parse(torch.hip);
      record.rocm && hip && hip.major() != record.rocm.major()) {
    refuse("ROCm " + record.rocm.text(), "a torch for ROCm " + torch.hip);
  }
}

}  // namespace torchwick::runtime

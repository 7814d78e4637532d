#include "bindings/on_demand.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <torchwick/abi_kernels.h>

#include <cstdio>

#include "bindings/python_observer.h"
#include "bindings/text_caster.h"
#include "commands/on_demand.h"
#include "support/error.h"

namespace nb = nanobind;

namespace torchwick {
namespace {

// It is set before any binary can call, and outlasts Python.
const PythonEnvironment* python_of_binaries = nullptr;

// The thread may not be able to get the GIL, so this writes to the standard error itself.
class WaitReporter : public Observer {
 public:
  void notice(const std::string& message) override { say(message); }
  void compiling(const std::string& name) override {
    work_ = "compiling " + name + " for its first use";
  }
  void waiting(const std::string& status) override {
    if (std::chrono::steady_clock::now() > next_) {
      say(work_.empty() ? status : work_);
    }
  }

 private:
  void say(const std::string& text) {
    const auto now = std::chrono::steady_clock::now();
    std::fprintf(stderr, "torchwick: %s, after %.0f s\n", text.c_str(),
                 std::chrono::duration<double>(now - start_).count());
    next_ = now + std::chrono::seconds(15);
  }

  std::string work_;  // empty while another process does it
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point next_ = start_ + std::chrono::seconds(2);
};

tw_kernel_code compile_for_binary(const tw_kernel_request* request) {
  thread_local std::string error;
  try {
    WaitReporter reporter;
    KernelCode code = code_for_first_use(HeldSource({request->section, request->section_size}),
                                         name_of_record(request->file),
                                         request->kernel != nullptr ? request->kernel : "",
                                         *python_of_binaries, Environment::current(), reporter);
    // CUDA reads it whenever a context first needs the kernel.
    const auto* kept = code.fatbin.empty() ? nullptr : new std::string(std::move(code.fatbin));
    return {kept != nullptr ? kept->data() : nullptr, code.is_whole_file ? 1 : 0, nullptr};
  } catch (const BadContent& damage) {
    error = std::string("the extension ") + damage.what();
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  return {nullptr, 0, error.c_str()};
}

}  // namespace

void bind_on_demand(nb::module_& module) {
  module.def(
      "kernel_compiler",
      [](const PythonEnvironment& python) {
        python_of_binaries = new PythonEnvironment(python);
        return nb::steal(PyCapsule_New(reinterpret_cast<void*>(compile_for_binary),
                                       TORCHWICK_KERNELS_CAPSULE, nullptr));
      },
      nb::arg("environment"), "The capsule that include/torchwick/abi_kernels.h describes.");
  module.def(
      "warm",
      [](const Strings& binaries, const std::optional<std::string>& log,
         const std::optional<std::string>& arch, const PythonEnvironment& python,
         nb::object reporter) {
        const Environment environment = Environment::current();
        PythonObserver observer(std::move(reporter));
        const nb::gil_scoped_release detached;
        const WarmResult result = warm({binaries, log, arch}, python, environment, observer);
        return std::tuple(result.binaries, result.compiled, result.cached);
      },
      nb::arg("binaries"), nb::arg("log").none(), nb::arg("arch").none(), nb::arg("environment"),
      nb::arg("reporter"),
      "How many binaries hold source, and how many kernels were compiled and cached.");
}

}  // namespace torchwick

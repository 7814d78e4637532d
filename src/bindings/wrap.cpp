#include "bindings/wrap.h"

#include <nanobind/stl/vector.h>

#include "bindings/text_caster.h"
#include "commands/wrapper/wrap.h"
#include "engine/spec/placeholders.h"

namespace nb = nanobind;

namespace torchwick {

void bind_wrap(nb::module_& module) {
  nb::class_<WrappedCommand>(module, "WrappedCommand")
      .def_prop_ro("next",
                   [](const WrappedCommand& command) {
                     constexpr std::array kNames = {"run", "nothing", "build"};
                     return kNames.at(static_cast<size_t>(command.next));
                   })
      .def_ro("output", &WrappedCommand::output)
      .def_ro("request", &WrappedCommand::request)
      .def_ro("torch_root", &WrappedCommand::torch_root)
      .def_ro("cxx", &WrappedCommand::cxx)
      .def_ro("nvcc", &WrappedCommand::nvcc);
  module.def(
      "wrap",
      [](const Strings& words, const std::string& folder, const std::string& root,
         const std::string& carried_runtime, const PythonEnvironment& python) {
        Observer quiet;
        WrappedCommand command = wrap(words, folder, root, python, Environment::current(), quiet);
        if (std::optional<Packaging>& packaging = command.request.packaging) {
          packaging->carried_runtime = carried_runtime;
        }
        return command;
      },
      nb::arg("words"), nb::arg("folder"), nb::arg("root"), nb::arg("carried_runtime"),
      nb::arg("environment"));
  module.attr("PLACEHOLDER_MARK") = nb::bytes(kPlaceholderMark.data(), kPlaceholderMark.size());
}

}  // namespace torchwick

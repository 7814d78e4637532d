// torch's dispatcher: the schemas that it has, and a lean binary's operators.
#pragma once

#include <torchwick/abi.h>

#include <string>

namespace torchwick::runtime {

// That of "namespace::name.overload" in this torch, as text. Empty if there is no such operator.
std::string schema_text(const std::string& name);

// Names the Python module that has the fake kernel of "namespace::name.overload".
void set_python_module(const std::string& name, const char* python_module);

// `function` takes its arguments as kernel_stack.h describes. It stays registered for good.
void register_kernel(const tw_library_definition& block, const char* dispatch_key,
                     const std::string& name, const void* function);

}  // namespace torchwick::runtime

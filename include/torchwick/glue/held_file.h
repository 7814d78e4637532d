// Tells on_demand.h of a file's kernels and variables, in place of registering them.
//
// This text takes the place of the fatbin that nvcc includes into its code for the host. That code
// goes on to define a function which lists each kernel and variable. It is called at load, and
// again for the variables if the whole file is compiled.
#pragma GCC visibility push(hidden)
extern "C" {
extern const char __torchwick_held_file[];
void** torchwick_add_held_file(const char* record, void (*list)(void**));
void torchwick_add_held_symbol(void** file, const void* host, const char* kernel);
}
#pragma GCC visibility pop

static void** __torchwick_file;

#undef __cudaRegisterBinary
#define __cudaRegisterBinary(list) \
  list(__torchwick_file = torchwick_add_held_file(__torchwick_held_file, list))
#define __cudaRegisterFunction(handle, host, device, name, ...) \
  (handle == __torchwick_file ? torchwick_add_held_symbol(handle, host, name) : void())
#define __cudaRegisterVar(handle, host, ...)                               \
  (handle == __torchwick_file ? torchwick_add_held_symbol(handle, host, 0) \
                              : __cudaRegisterVar(handle, host, __VA_ARGS__))
#define __cudaRegisterManagedVar(handle, host, ...)                        \
  (handle == __torchwick_file ? torchwick_add_held_symbol(handle, host, 0) \
                              : __cudaRegisterManagedVar(handle, host, __VA_ARGS__))

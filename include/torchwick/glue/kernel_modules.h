// Registers a file's kernels, which are in several modules.
//
// This text takes the place of the fatbin that nvcc includes into its code for the host. That code
// goes on to define a function which lists each kernel and variable. The function is called once
// for the kernels that have their own modules, and again for the common one.
//
// The modules are added to the file's assembly later, so the host's side need not wait for them.
struct __torchwick_module {
  void* fatbin;  // null for a kernel of the common module
  void** handle;
};

// The common module comes first, and then one for each kernel, in the order of the list.
extern "C" __attribute__((visibility("hidden"))) __torchwick_module __torchwick_modules[];
static int __torchwick_listed;

static void __torchwick_register_kernel(void** common, const char* host, const char* name) {
  __torchwick_module& own = __torchwick_modules[++__torchwick_listed];
  if ((own.fatbin != 0) == (common != 0)) {
    return;
  }
  own.handle = common != 0 ? 0 : __cudaRegisterFatBinary(own.fatbin);
  __cudaRegisterFunction(common != 0 ? common : own.handle, host, const_cast<char*>(name), name, -1,
                         0, 0, 0, 0, 0);
  if (common == 0) {
    __cudaRegisterFatBinaryEnd(own.handle);
  }
}

static void __torchwick_unregister() {
  for (int i = 0; i <= __torchwick_listed; ++i) {
    if (__torchwick_modules[i].handle != 0) {
      __cudaUnregisterFatBinary(__torchwick_modules[i].handle);
    }
  }
}

static void __torchwick_register(void (*list)(void**)) {
  list(0);
  __torchwick_module& common = __torchwick_modules[0];
  if (common.fatbin != 0) {
    __torchwick_listed = 0;
    common.handle = __cudaRegisterFatBinary(common.fatbin);
    list(common.handle);
    __cudaRegisterFatBinaryEnd(common.handle);
  }
  atexit(__torchwick_unregister);
}

#undef __cudaRegisterBinary
#define __cudaRegisterBinary(list) __torchwick_register(list)
#define __cudaRegisterFunction(common, host, device, name, ...) \
  __torchwick_register_kernel(common, host, name)
#define __cudaRegisterVar(common, ...) (common ? __cudaRegisterVar(common, __VA_ARGS__) : void())
#define __cudaRegisterManagedVar(common, ...) \
  (common ? __cudaRegisterManagedVar(common, __VA_ARGS__) : void())

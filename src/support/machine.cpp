#include "support/machine.h"

#include "support/error.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/shared_library.h"

namespace torchwick {
namespace {

template <class Function>
Function* driver_function(const char* name) {
  try {
    return SharedLibrary(kOnWindows ? "nvcuda.dll" : "libcuda.so.1").function<Function>(name);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

std::vector<int> visible_gpus() {
  constexpr int kMajor = 75;  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
  constexpr int kMinor = 76;
  auto* initialise = driver_function<int(unsigned)>("cuInit");
  auto* count_devices = driver_function<int(int*)>("cuDeviceGetCount");
  auto* get_device = driver_function<int(int*, int)>("cuDeviceGet");
  auto* attribute = driver_function<int(int*, int, int)>("cuDeviceGetAttribute");
  int count = 0;
  if (initialise == nullptr || count_devices == nullptr || get_device == nullptr ||
      attribute == nullptr || initialise(0) != 0 || count_devices(&count) != 0) {
    return {};
  }
  std::vector<int> capabilities;
  for (int i = 0; i < count; ++i) {
    int device = 0;
    int major = 0;
    int minor = 0;
    if (get_device(&device, i) == 0 && attribute(&major, kMajor, device) == 0 &&
        attribute(&minor, kMinor, device) == 0) {
      capabilities.push_back((major * 10) + minor);
    }
  }
  return capabilities;
}

Strings visible_gpu_names() {
  Strings names;
  for (const int capability : visible_gpus()) {
    add_once(names, "sm_" + std::to_string(capability));
  }
  return names;
}

Version driver_cuda_version() {
  auto* get = driver_function<int(int*)>("cuDriverGetVersion");
  int number = 0;
  return get != nullptr && get(&number) == 0 && number > 0
             ? Version(number / 1000, number % 1000 / 10)
             : Version();
}

Strings amd_gpus(const std::string& root) {
  const std::string nodes = root + "/sys/class/kfd/kfd/topology/nodes";
  Strings names;
  for (const std::string& node : list_folder(nodes)) {
    const std::string text = try_read_file(path_from(nodes, node + "/properties")).value_or("");
    // 90010 is gfx90a, and a processor has zero.
    if (const int64_t number = leading_number(line_after(text, "gfx_target_version")).value_or(0)) {
      add_once(names, "gfx" + std::to_string(number / 10000) + hex_byte(number / 100 % 100)[1] +
                          hex_byte(number % 100)[1]);
    }
  }
  return names;
}

}  // namespace torchwick

#include "scratch.h"
#include "toolchain/compiler.h"
#include "toolchain/cuda_kit.h"

namespace torchwick {
namespace {

TEST(Discovery, AMissingToolIsNamedWithTheFix) {
  const Scratch empty;
  Observer observer;
  const Host host = {Environment().with("PATH", empty.path()), observer};
  EXPECT_THAT([&] { find_compiler(host); }, fails_with("Install g++ or clang++"));
  EXPECT_THAT([&] { find_cuda_kit({true, {}, {empty.path()}}, {}, host); },
              fails_with("nvcc was not found. Install the CUDA toolkit"));
}

TEST(Discovery, HostCodeNeedsOnlyTheKitsHeadersAndRuntime) {
  const Scratch packages;
  packages.write("nvidia/cu13/include/cuda_runtime.h", "");
  packages.write("nvidia/cu13/include/cuda_runtime_api.h", "#define CUDART_VERSION  13020\n");
  const std::string runtime = packages.write("nvidia/cu13/lib/libcudart.so.13", "");
  Observer observer;
  const CudaKit kit = find_cuda_kit({false, {packages.path()}, {}}, {}, {{}, observer});
  EXPECT_EQ(kit.version(), "13.2");
  EXPECT_EQ(kit.shared_runtime, runtime);
}

}  // namespace
}  // namespace torchwick

#include "toolchain/architectures.h"

#include "scratch.h"

namespace torchwick {
namespace {

CudaKit kit(int major) {
  CudaKit made;
  made.major = major;
  made.architectures =
      split(major == 13   ? "75 80 86 87 89 90 90a 100 100a 100f 103 110 120 120a 121"
            : major == 12 ? "52 60 61 70 75 80 86 89 90 90a 100 101 120"
                          : "52 60 61 70 75 80 86",
            " ");
  return made;
}

std::string parsed(const std::string& list, int major = 13, const std::vector<int>& gpus = {}) {
  Strings names;
  for (const Architecture& architecture :
       parse_architectures(list, "LIST", kit(major), [&] { return gpus; })) {
    names.push_back(architecture.name());
  }
  return join(names, " ");
}

TEST(Architectures, ReadsEverySpelling) {
  const std::pair<const char*, const char*> cases[] = {
      {"9.0;8.0 8.6,8.0", "8.0 8.6 9.0"},
      {"9.0 9.0+PTX", "9.0+PTX"},
      {"\"8.0 9.0+ptx\"\r\n", "8.0 9.0+PTX"},
      {"9.0a 10.0f+PTX", "9.0a 10.0f+PTX"},
      {"8", "8.0"},
      {"12", "12.0"},
      {"86 sm_90a compute_120", "8.6 9.0a 12.0+PTX"},
      {"Ampere;Hopper", "8.0 8.6+PTX 9.0+PTX"},
      {"Ampere+Tegra", "8.7"},
      {"ada +PTX", "8.9+PTX"},
      {"Blackwell", "10.0 10.3 12.0 12.1+PTX"},
      {"Spark", "12.1"}};
  for (const auto& [list, expected] : cases) {
    EXPECT_EQ(parsed(list), expected) << list;
  }
  EXPECT_EQ(parsed("All", 11), "5.2 6.0 6.1 7.0 7.5 8.0 8.6+PTX");
  EXPECT_EQ(parsed("Blackwell", 12), "10.0 12.0+PTX");
}

TEST(Architectures, ThorFollowsTheKit) {
  for (const char* list : {"10.1", "11.0", "Thor", "Blackwell+Tegra"}) {
    EXPECT_EQ(parsed(list, 12), "10.1");
    EXPECT_EQ(parsed(list, 13), "11.0");
  }
}

TEST(Architectures, NativeIsTheVisibleGpus) {
  EXPECT_EQ(parsed("native", 13, {90, 80, 90}), "8.0 9.0+PTX");
  EXPECT_EQ(parsed("native", 11, {90}), "8.6+PTX");
  EXPECT_THAT([] { parsed("native"); }, fails_with("no GPU is visible"));
}

TEST(Architectures, NamesTheBadEntry) {
  EXPECT_THAT([] { parsed("5.2 6.0 8.6 9.0+PTX", 11); },
              fails_with("LIST has \"9.0+PTX\", which needs sm_90"));
  EXPECT_THAT([] { parsed("Volta"); }, fails_with("needs sm_70"));
  EXPECT_THAT([] { parsed("8.0a"); }, fails_with("needs sm_80a"));
  EXPECT_THAT([] { parsed(";"); }, fails_with("names no GPU architecture"));
  for (const std::string entry : {"cpu", "8.", "8.0.1", "+PTX", "sm_", "a", "-8.0"}) {
    EXPECT_THAT([&] { parsed(entry); },
                fails_with("\"" + entry + "\", which is not a GPU architecture"));
  }
}

TEST(Architectures, FindsTargetsInFlags) {
  EXPECT_EQ(targets_in_flags({"-arch", "sm_89"}), (Strings{"compute_89", "sm_89"}));
  EXPECT_EQ(targets_in_flags({"--gpu-architecture=compute_80", "-code=sm_86"}), Strings{"sm_86"});
  EXPECT_EQ(targets_in_flags({"-gencode=arch=compute_90,code=[sm_90,compute_90]"}),
            (Strings{"compute_90", "sm_90"}));
  EXPECT_EQ(targets_in_flags({"-I/data/research", "-Xcompiler", "-march=native"}), Strings{});
}

}  // namespace
}  // namespace torchwick

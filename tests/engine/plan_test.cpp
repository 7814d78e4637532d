// Plans are plain values, so these tests describe a compiler and never run one.
#include <gmock/gmock.h>

#include "engine/lean/obstacles.h"
#include "engine/plan/planner.h"
#include "engine/spec/make_spec.h"
#include "scratch.h"

namespace torchwick {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

class PlanTest : public testing::Test {
 protected:
  PlanTest() {
    scratch.write(std::string("torch/include") + TorchInstall::kMainHeader, "");
    const std::string version = scratch.write("torch/version.py", "__version__ = '2.11.0'\n");
    tools.torch = TorchInstall::read(parent_of(version));
    tools.python.own_headers = TORCHWICK_INCLUDE_FOLDER;
    tools.python.python_abi = "cpython-312";
    use_compiler(CompilerFamily::kGcc, "linux_x86_64");
    request.name = "ext";
    request.files = {scratch.write("project/a.cpp", "#include <torch/extension.h>\n")};
  }

  void use_compiler(CompilerFamily family, const std::string& platform) {
    tools.cxx.path = "/no/such/compiler";
    tools.cxx.family = family;
    tools.cxx.platform = platform;
    tools.host = tools.cxx.speaks_msvc() ? msvc_adapter(tools.cxx) : gnu_adapter(tools.cxx);
  }
  void make_it_a_package() { request.packaging.emplace().root = parent_of(request.files[0]); }

  Spec spec() const {
    Spec made = make_spec(request, tools.torch, {});
    made.target = tools.cxx.target();
    return made;
  }
  Plan lean() const { return plan_lean(spec(), tools, {}); }
  Plan full() const { return plan_full(spec(), tools, {}, "/home/me/a.cpp:3: in `secret();`"); }

  Scratch scratch;
  BuildTools tools;
  Request request;
};

TEST_F(PlanTest, ALeanOneLinksNoTorchAndIsTiedToNothing) {
  const Plan plan = lean();
  ASSERT_EQ(plan.units.size(), 2);
  EXPECT_EQ(plan.units[1].source.name, kGlueName);
  EXPECT_TRUE(plan.units[0].headers.contains("torch/extension.h"));
  EXPECT_THAT(plan.link.arguments, IsSupersetOf({"-shared", kNoUndefinedSymbols}));
  EXPECT_THAT(plan.link.libraries, Not(Contains(HasSubstr("torch"))));
  EXPECT_TRUE(plan.is_lean() && plan.record.torch.empty() && plan.record.python.empty());
  EXPECT_FALSE(plan.lean.depends_on_install);
}

TEST_F(PlanTest, TheUsersFlagsFollowTorchsStandard) {
  request.cflags = {"-O2"};
  for (const Plan& plan : {lean(), full()}) {
    const Strings& words = plan.units[0].arguments;
    EXPECT_EQ(Strings(words.end() - 3, words.end()), (Strings{"-fPIC", "-std=c++17", "-O2"}));
  }
}

TEST_F(PlanTest, TheBackendsStandardIsItsOwn) {
  request.packaging.emplace().has_own_standard = true;
  EXPECT_THAT(lean().units[0].arguments, Contains("-std=c++20"));
}

TEST_F(PlanTest, SourceThatLeanCannotServeGetsNoLeanPlan) {
  scratch.write("project/a.cpp", "#include <torch/extension.h>\n#ifdef AT_PARALLEL_OPENMP\n#endif");
  EXPECT_THROW(lean(), NotLean);
}

TEST_F(PlanTest, AFullOneIsForThisTorchAndPython) {
  const Plan plan = full();
  EXPECT_THAT(plan.link.libraries,
              IsSupersetOf(Strings{"-ltorch_python", "-rpath", tools.torch.library_folder()}));
  EXPECT_EQ(plan.record.torch, "2.11.0");
  EXPECT_EQ(plan.record.python, "cpython-312");
  EXPECT_EQ(plan.record.reason, "a.cpp:3: the lean headers cannot serve this line");
  EXPECT_TRUE(plan.precompiled_header && plan.units[0].uses_precompiled_header);
  EXPECT_EQ(plan.link.method, LinkPlan::Method::kOnce);
}

TEST_F(PlanTest, AWheelsBinaryNamesNoFolderOfThisMachine) {
  make_it_a_package();
  const Plan plan = full();
  EXPECT_THAT(plan.link.libraries, Not(Contains("-rpath")));
  EXPECT_THAT(plan.folder_names, Contains(std::pair(spec().flag_folder(), std::string("."))));
  EXPECT_EQ(plan.link.method, LinkPlan::Method::kForOtherSystems);
  EXPECT_FALSE(plan.precompiled_header);

  request.files = {scratch.write("elsewhere/a.cpp", "#include <torch/extension.h>\n")};
  make_it_a_package();
  EXPECT_EQ(full().units[0].id, plan.units[0].id);
}

TEST_F(PlanTest, ADllHasNoneOfElfsFlags) {
  use_compiler(CompilerFamily::kGcc, "win_amd64");
  request.ldflags = {"-L" + scratch.path() + "/kit/lib"};
  const Plan plan = lean();
  EXPECT_EQ(spec().file_name(), "ext.pyd");
  EXPECT_THAT(plan.units[0].arguments, Not(Contains("-fPIC")));
  EXPECT_THAT(plan.link.arguments, Not(Contains(HasSubstr("-Wl,"))));
  EXPECT_THAT(plan.link.libraries,
              testing::ElementsAre("-static", "-Wl,--no-insert-timestamp", "-Wl,--strip-all"));
  EXPECT_THAT(plan.record.dll_folders, Contains(testing::EndsWith("/kit/bin")));
  EXPECT_THROW(full(), Error);

  use_compiler(CompilerFamily::kMsvc, "win_amd64");
  make_it_a_package();
  const Plan wheel = full();
  EXPECT_EQ(wheel.record.python, "cpython-312");
  EXPECT_EQ(wheel.record.dll_folders, Strings());
}

TEST_F(PlanTest, ACompilerCacheIsChosenWhilePlanning) {
  EXPECT_FALSE(lean().units[0].uses_compiler_cache);
  tools.launcher = "/bin/ccache";
  EXPECT_EQ(lean().units[0].launcher, "/bin/ccache");
  EXPECT_TRUE(lean().units[0].uses_compiler_cache);
  EXPECT_FALSE(full().precompiled_header || lean().precompiled_header);
  request.force = true;
  EXPECT_FALSE(lean().units[0].uses_compiler_cache);
}

}  // namespace
}  // namespace torchwick

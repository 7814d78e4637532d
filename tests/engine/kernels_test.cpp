#include "engine/exec/long_build_hint.h"
#include "engine/kernels/held_source.h"
#include "engine/kernels/kernel_keys.h"
#include "scratch.h"

namespace torchwick {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string preprocessed(const std::string& header, const std::string& own) {
  return "# 0 \"k.cu\"\n# 1 \"h.h\" 1 3\n" + header + "\n# 7 \"k.cu\" 2\n" + own;
}

std::string what_is_left(const std::string& header, const std::string& own) {
  const Outline outline(preprocessed(header, own));
  return shortened(outline, Reach(outline).of_file(Reach::Headers::kSystem));
}

TEST(Shortened, KeepsADeclarationOnlyIfItsNameIsUsed) {
  for (const std::string declaration :
       {"int wanted(int);", "inline int wanted() noexcept(true) { return {}; }",
        "typedef void (*wanted)(int);", "typedef struct { int a; } other, *wanted;",
        "extern \"C\" { extern int first, wanted[2]; }", "enum : char { a = 1 < 2, wanted };",
        "template <class T, bool = (1 > 2)> struct wanted final : Base<T, void(int)> { T t{}; };",
        "template <class T> requires requires(T t) { t + 1; } && A<T>::b auto wanted(T) -> T {}",
        "template <int N, enable_if_t<N >= 3> = 0> void wanted() try {} catch (...) {}",
        "template <class T> using wanted = T;", "constexpr int a = f(1, 2), wanted = 3;",
        "struct wanted; inline wanted::wanted() : a{1}, b(2) {}", "using std::wanted;",
        "template <class T> concept wanted = requires { T{}; };"}) {
    const std::string header = declaration + "\ninline void unused() {}";
    EXPECT_THAT(what_is_left(header, "int x = wanted;"),
                HasSubstr(declaration.substr(declaration.find("wanted"), 8)));
    EXPECT_THAT(what_is_left(header, "int x = wanted;"), Not(HasSubstr("unused"))) << declaration;
    EXPECT_THAT(what_is_left(header, "int x;"), Not(HasSubstr("wanted")));
  }
}

TEST(Shortened, KeepsWhatActsWithoutBeingNamedOrIsNotUnderstood) {
  for (const std::string declaration :
       {"bool operator==(Kept, int);", "static_assert(Kept);", "Type Kept(value);", "int Kept() {}",
        "template struct Kept<int>;", "static union { int Kept; };", "using namespace Kept;",
        "template <int N, bool = N < 3> void Kept() { f(); }", "#pragma pack(Kept)\nstruct A;"}) {
    EXPECT_THAT(what_is_left(declaration, ""), HasSubstr("Kept")) << declaration;
  }
}

TEST(Shortened, KeepsALiteralOperatorWithWhateverNamesIt) {
  const std::string header =
      "namespace a { constexpr int operator\"\"_if(long double) { return 7; } }\n"
      "namespace b { using a::operator\"\"_if; }";
  EXPECT_THAT(what_is_left(header, "using namespace b;"), Not(HasSubstr("_if")));
  for (const char* use : {"using namespace b; int x = 1.0_if;", "int x = b::operator\"\"_if(1);"}) {
    EXPECT_THAT(what_is_left(header, use), AllOf(HasSubstr("return 7"), HasSubstr("using a::")));
  }
}

TEST(Shortened, KeepsASpecializationOnlyWithItsClass) {
  const std::string header =
      "struct Rare; typedef int Common; template <class T> struct Hash;\n"
      "template <> struct Hash<Rare*> { int rare; }; template <> struct Hash<Common> { int common; "
      "};";
  EXPECT_THAT(what_is_left(header, "Hash<int> h;"),
              AllOf(HasSubstr("common"), Not(HasSubstr("rare"))));
  EXPECT_THAT(what_is_left(header, "Hash<Rare*> h;"), HasSubstr("rare"));
}

TEST(Shortened, KeepsEachLineInItsPlace) {
  EXPECT_THAT(what_is_left("int unused(\nint);\n\nint used();", "\nint x = used();"),
              HasSubstr("# 4 \"h.h\" 3\nint used();\n# 7 \"k.cu\" 2\n\nint x"));
}

TEST(KernelKeys, ChangeWithPlacesOnlyIfTheCodeAsksForThem) {
  const auto key = [](const std::string& before, const std::string& value) {
    const Outline outline(
        preprocessed("", before + "__attribute__((global)) void k() { f(" + value + "); }"));
    const Reach reach(outline);
    return KernelKeys(outline, reach, false).of({"_Z1kv"});
  };
  EXPECT_EQ(key("", "a + +b"), key("void g() {}\n", "a  + +b"));
  EXPECT_NE(key("", "a + +b"), key("", "a ++b"));
  EXPECT_NE(key("", "1"), key("#pragma pack(1)\n", "1"));
  EXPECT_NE(key("", "__builtin_LINE()"), key("\n", "__builtin_LINE()"));
}

TEST(HeldSource, DamageIsNamed) {
  const Scratch scratch;
  PackedPieces packed;
  HeldFile file = {"k.cu",
                   "id",
                   {13, 0},
                   {{"_Z1kv", {"k", 7}}},
                   {{"90a", {}, {}, packed.add("text"), "all", {"one"}}}};
  write_records(file, packed, scratch.path());
  std::string section = read_file(scratch.path() + "/held");
  const auto read = [&] {
    const HeldSource source(section);
    return source.text_of(source.file(source.file_ids().at(0)).targets.at(0));
  };
  EXPECT_EQ(read(), "text");
  section[section.size() - 10] ^= 1;
  EXPECT_THAT(read, fails_with("damaged"));
  section.pop_back();
  EXPECT_THAT(read, fails_with("damaged"));
}

TEST(LongBuildHint, ComesOnceAndOnlyAfterAWait) {
  struct Listener : Observer {
    void notice(const std::string& message) override { heard.push_back(message); }
    Strings heard;
  } listener;
  LongBuildHint("k", listener).waiting("");
  EXPECT_THAT(listener.heard, testing::IsEmpty());
  LongBuildHint hint("k", listener, {});
  hint.waiting("");
  hint.waiting("");
  EXPECT_THAT(listener.heard, testing::ElementsAre(HasSubstr("on-demand")));
}

}  // namespace
}  // namespace torchwick

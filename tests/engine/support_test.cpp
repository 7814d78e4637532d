// What has a form for each system.
#include "runtime/loader/loader.h"
#include "scratch.h"
#include "support/compression.h"
#include "support/file_lock.h"
#include "support/hash.h"
#include "support/machine.h"
#include "support/shell_words.h"

namespace torchwick {
namespace {

TEST(Files, HoldAnyBytesUnderAnyName) {
  const Scratch scratch;
  const std::string content("a\r\n\x1a\0b\n", 7);
  const std::string name = "\xe4\xb8\xad $#' \xce\xb1";
  const std::string path = scratch.write(name + "/" + name, content);
  EXPECT_EQ(read_file(path), content);
  EXPECT_EQ(read_part(path, 3, 2), content.substr(3, 2));
  EXPECT_EQ(list_folder(parent_of(path)), Strings{name});
  EXPECT_EQ(append_to_file(path, "more"), 11);
  replace_file(path, "new");
  link_or_copy(path + "2", path);
  EXPECT_EQ(read_file(path + "2"), "new");
  EXPECT_EQ(matching_paths(scratch.path() + "/*/*2"), Strings{path + "2"});
  EXPECT_EQ(real_path(parent_of(path) + "/../" + name + "/./"), parent_of(path));
  EXPECT_THAT([&] { read_file(path + "3"); }, fails_with(path + "3"));
}

TEST(Files, HaveTheTimeOfTheClock) {
  const Scratch scratch;
  const int64_t before = file_clock();
  const FileStatus status = status_of(scratch.write("a", "12")).value_or(FileStatus());
  EXPECT_EQ(status.size, 2);
  EXPECT_LT(std::abs(status.changed - before), 5 * kSecond);
}

TEST(FileLock, HasOneHolderForEachByte) {
  const Scratch scratch;
  const std::string path = scratch.path() + "/lock";
  FileLock waiter(path, 1);
  {
    FileLock holder(path, 1);
    EXPECT_TRUE(holder.try_take());
    EXPECT_FALSE(waiter.try_take());
    EXPECT_TRUE(FileLock(path, 2).try_take());
  }
  EXPECT_TRUE(waiter.try_take());
}

TEST(Hash, IsSha256) {
  EXPECT_THAT("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
              testing::StartsWith(digest("abc")));
}

TEST(Base64, HasTheStandardsExamples) {
  for (const auto& [content, text] : {std::pair("", ""),
                                      {"f", "Zg=="},
                                      {"fo", "Zm8="},
                                      {"foobar", "Zm9vYmFy"},
                                      {"\xfb\xff", "+/8="}}) {
    EXPECT_EQ(to_base64(content), text);
    EXPECT_EQ(from_base64(text), content);
  }
}

TEST(Gzip, GivesAllOrNothing) {
  const std::string content = std::string(5000, '\0') + "end";
  const std::string packed = to_gzip(content);
  EXPECT_EQ(from_gzip(packed, content.size()), content);
  EXPECT_EQ(from_gzip(packed, content.size() - 1), std::nullopt);
  EXPECT_EQ(from_gzip(packed + packed, kMegabyte), std::nullopt);
  for (size_t size = 0; size < packed.size(); ++size) {
    EXPECT_EQ(from_gzip(packed.substr(0, size), kMegabyte), std::nullopt);
  }
}

TEST(WindowsQuoting, IsUndoneBySplitting) {
  const Strings words = {"a b", "", "c\"d", "e\\", "f g\\", "\\\\\"", "$%^&"};
  EXPECT_EQ(split_for_windows(quote_for_windows(words)), words);
  EXPECT_EQ(split_for_windows(R"(C:\a\cl.exe "/IC:\Program Files\x" /DA=\"b\")"),
            (Strings{R"(C:\a\cl.exe)", R"(/IC:\Program Files\x)", R"(/DA="b")"}));
}

TEST(Machine, HasCoresAndMemory) {
  EXPECT_LT(available_resources().cores, 10'000);
  EXPECT_GT(available_resources().memory, 0);
  EXPECT_TRUE(is_file(this_program()));
}

TEST(Loader, FindsAndListsALoadedLibrarysExports) {
  const runtime::LoadedLibrary library(kOnWindows ? "kernel32.dll" : "libc.so.6");
  const std::string name = kOnWindows ? "GetTickCount" : "getpid";
  EXPECT_NE(library.find(name.c_str()), nullptr);
  EXPECT_NE(library.find(kOnWindows ? "RtlGetVersion" : "_dl_debug_state"),
            nullptr);  // in one that it needs
  EXPECT_EQ(library.find("no_such_function"), nullptr);
  Strings names;
  library.for_each_export(name.substr(0, 4), [&](const char* each) { names.emplace_back(each); });
  EXPECT_THAT(names, testing::AllOf(testing::Contains(name),
                                    testing::Each(testing::StartsWith(name.substr(0, 4)))));
  EXPECT_THROW(runtime::LoadedLibrary("absent"), std::runtime_error);
}

}  // namespace
}  // namespace torchwick

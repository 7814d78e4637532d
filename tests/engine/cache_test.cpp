#include "engine/cache/build_lock.h"
#include "engine/cache/listings.h"
#include "engine/cache/packing.h"
#include "scratch.h"
#include "support/hash.h"
#include "support/process.h"

namespace torchwick {
namespace {

constexpr const char* kKey = "0123456789abcdef";

TEST(Store, KeepsNotesAndPathsWhateverTheyHold) {
  const Scratch scratch;
  const Store store(scratch.path(), {});
  Entry entry = {{{{"reason", "a=b\\n\nc "}}}, {}, scratch.write("manifest", "content")};
  const std::string input =
      scratch.write(kOnWindows ? "odd = \xce\xb1 name" : "odd \n\\ name", "1");
  entry.inputs.add_file(input);
  store.add(kKey, entry);
  const Entry found = store.find(kKey).value_or(Entry());
  EXPECT_EQ(found.notes.lines, entry.notes.lines);
  EXPECT_EQ(read_file(found.file), "content");
  write_file(input, "2");
  EXPECT_FALSE(store.find(kKey));
}

TEST(Store, KeepsOnlySomeEntriesForOneKey) {
  const Scratch scratch;
  const Store store(scratch.path(), {});
  for (int i = 0; i < 40; ++i) {
    store.add(kKey, {{{{"number", std::to_string(i)}}}, {}, ""});
  }
  EXPECT_EQ(store.list().size(), 16);
  EXPECT_EQ(store.find(kKey).value_or(Entry()).notes.get("number"), "39");
}

TEST(Store, KeepsHeldEntriesHoweverManyOneKeyHas) {
  const Scratch scratch;
  const Store store(scratch.path(), {});
  const Entry entry = {{}, {}, scratch.write("binary", "content")};
  const std::string first = store.add(kKey, entry, true);
  for (int i = 0; i < 20; ++i) {
    store.add(kKey, entry);
  }
  store.prune(0);
  EXPECT_TRUE(is_file(first));
  EXPECT_EQ(store.list().size(), 1);
}

TEST(BuildLock, AHolderThatHasStoppedIsNotAwaitedForEver) {
  struct Listener : Observer {
    void notice(const std::string& message) override { heard = message; }
    std::string heard;
  } listener;
  const Scratch scratch;
  const Store store(scratch.path(), {});
  const BuildLock holder(store, kKey, listener);
  const BuildLock waiter(store, kKey, listener, std::chrono::milliseconds(50));
  EXPECT_THAT(listener.heard,
              testing::StartsWith(describe_this_process() + " has stopped making progress"));
}

TEST(PackedInputs, HoldOnlyForAReaderThatUnpacksThem) {
  const std::string ending = kOnWindows ? " .h" : "\n.h";
  const Scratch scratch;
  Inputs inputs;
  for (int i = 0; i < 100; ++i) {
    inputs.add_file(scratch.write(std::to_string(i) + ending, "text"));
  }
  Fields manifest;
  write_packed(inputs, manifest);
  manifest = Fields::parse(manifest.text());
  EXPECT_EQ(manifest.lines.size(), 1);
  EXPECT_EQ(read_inputs(manifest).paths(), inputs.paths());
  EXPECT_TRUE(read_inputs(manifest).unchanged());

  // As release 0.1.0 imports an entry.
  const Inputs unread = Inputs::from_fields(manifest);
  EXPECT_FALSE(unread.unchanged());
  Fields imported;
  unread.restamped().value_or(unread).write_to(imported);
  EXPECT_EQ(read_inputs(imported).paths(), inputs.paths());

  manifest.lines[0].second.erase(100, 4);
  EXPECT_FALSE(read_inputs(manifest).unchanged());
  scratch.write("7" + ending, "other");
  EXPECT_FALSE(read_inputs(imported).unchanged());
}

TEST(QuickDigest, ShowsAChangeOfAnyByte) {
  std::set<std::string> digests = {quick_digest(std::string(1001, 'a'))};
  for (size_t i = 0; i < 1001; ++i) {
    digests.insert(quick_digest(std::string(1001, 'a').replace(i, 1, "b")));
  }
  EXPECT_EQ(digests.size(), 1002);
}

TEST(Depfile, UndoesMakesEscapes) {
  EXPECT_EQ(parse_depfile("o: a\\ b \\\n c$$d\\#e f\\g\n\nc:\n"),
            (Strings{"a b", "c$d#e", "f\\g"}));
  EXPECT_EQ(parse_depfile("o : a \\\n    b\n"), (Strings{"a", "b"}));
  EXPECT_EQ(parse_depfile(""), Strings{});
}

TEST(Sizes, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_size("10G", ""), uint64_t{10} << 30);
  EXPECT_EQ(parse_size(" 1.5 MiB", ""), 3 << 19);
  EXPECT_EQ(parse_size("2kb", ""), 2048);
  for (const char* bad : {"", "G", "-1", "1,5G", "5 pages", "nan", "inf"}) {
    EXPECT_THAT([&] { parse_size(bad, "SIZE"); }, fails_with("SIZE is"));
  }
}

}  // namespace
}  // namespace torchwick

#include "engine/cache/background_header.h"

#include <chrono>
#include <thread>

#include "support/error.h"
#include "support/temporary_folder.h"

namespace torchwick {
namespace {

// After this long, its compiler is taken to have been killed.
constexpr int64_t kLongestHeaderBuild = 900 * kSecond;

constexpr const char* kDetach = R"(("$@" && mv running done || mv running failed) >log 2>&1 &)";

Fields job_in(const std::string& folder) {
  return Fields::parse(try_read_file(folder + "/job").value_or(""));
}

int64_t time_in(const Fields& job, const char* name) {
  return leading_number(job.get(name)).value_or(0);
}

}  // namespace

BackgroundHeader::BackgroundHeader(const Store& store, std::string key)
    : folder_(store.path("drafts/header")), key_(std::move(key)) {}

std::optional<int64_t> BackgroundHeader::collect(const std::string& folder,
                                                 Observer& observer) const {
  const Fields found = job_in(folder_);
  if (found.get("key") != key_) {
    return std::nullopt;
  }
  while (is_file(folder_ + "/running") && file_clock() < time_in(found, "expected")) {
    observer.waiting("waiting for the precompiled header");
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (!is_file(folder_ + "/done")) {
    return std::nullopt;
  }
  rename_path(folder_, folder);
  // Another build may have put its own header there meanwhile.
  const bool is_own = job_in(folder).get("key") == key_ && is_file(folder + "/done");
  return is_own ? std::optional(time_in(found, "started")) : std::nullopt;
}

bool BackgroundHeader::start(const Command& compiler, const Source& source,
                             Observer& observer) const {
  const Fields found = job_in(folder_);
  const bool is_abandoned = file_clock() - time_in(found, "started") > kLongestHeaderBuild;
  if (!is_abandoned && (found.get("key") == key_ || is_file(folder_ + "/running"))) {
    return false;
  }
  try {
    if (!found.lines.empty()) {
      remove_tree(folder_);
    }
    make_folders(parent_of(folder_));
    const TemporaryFolder draft(parent_of(folder_) + "/" + random_name());
    const Fields own = {{{"key", key_}, {"started", std::to_string(file_clock())}}};
    write_files(draft.path(), {{"job", own.text()}, {"running", ""}, {source.name, source.text}});
    rename_path(draft.path(), folder_);  // fails if another build was first
  } catch (const FileError&) {
    return false;
  }
  const Strings files = {source.name, "-o", "unit.o", "-MD", "-MF", "unit.d"};
  const Strings words = concat({{"/bin/sh", "-c", kDetach, "sh"}, compiler.words, files});
  return run({words, compiler.environment.with("TMPDIR", "."), folder_}, observer).succeeded();
}

void BackgroundHeader::expect_soon() const {
  Fields found = job_in(folder_);
  if (found.get("key") != key_) {
    return;
  }
  // It takes about one and a half times as long as a compile that reads the same headers.
  const int64_t now = file_clock();
  found.add("expected", std::to_string(now + (now - time_in(found, "started"))));
  try {
    replace_file(folder_ + "/job", found.text());
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): then no build waits for it
  }
}

}  // namespace torchwick

#include "engine/cache/build_lock.h"

#include <thread>

#include "support/error.h"
#include "support/paths.h"
#include "support/process.h"

namespace torchwick {
namespace {

using namespace std::chrono_literals;

std::string prepared_note(const Store& store, const std::string& key) {
  try {
    make_folders(store.path("notes"));
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): then no note can be written
  }
  return store.path("notes/" + key);
}

}  // namespace

// Some lock servers take only 32-bit offsets.
BuildLock::BuildLock(const Store& store, const std::string& key, Observer& observer,
                     Clock::duration patience)
    : ForwardingObserver(observer),
      note_(prepared_note(store, key)),
      lock_(store.path("lock"), std::stoll(key.substr(0, 7), nullptr, 16)) {
  const auto read_note = [&] { return try_read_file(note_).value_or(""); };
  const std::string at_arrival = read_note();
  const Clock::time_point arrival = Clock::now();
  std::string latest = at_arrival;
  Clock::time_point last_change = arrival;
  bool announced = false;
  for (;;) {
    const bool taken = lock_.try_take();
    if (std::string note = read_note(); note != latest) {
      latest = std::move(note);
      last_change = Clock::now();
    }
    const Fields fields = Fields::parse(latest);
    if (latest != at_arrival && !fields.get("failure").empty()) {
      throw Error(fields.get("failure"));
    }
    if (taken) {
      break;
    }
    const std::string holder =
        fields.get("holder").empty() ? "another process" : fields.get("holder");
    if (Clock::now() - last_change > patience) {
      observer.notice(holder +
                      " has stopped making progress on this build, so it is built here too");
      break;
    }
    const std::string status = "waiting for " + holder + ", which is doing the same build";
    if (Clock::now() - arrival > 5s && !std::exchange(announced, true)) {
      observer.notice(status);
    }
    observer.waiting(status);
    std::this_thread::sleep_for(10ms);
  }
  write_note("holder", describe_this_process());
}

BuildLock::~BuildLock() {
  if (!failed_) {
    remove_tree(note_);
  }
}

void BuildLock::waiting(const std::string& status) {
  if (Clock::now() - last_beat_ > 1s) {
    write_note("holder", describe_this_process());
  }
  ForwardingObserver::waiting(status);
}

void BuildLock::fail(const std::string& message) {
  failed_ = true;
  write_note("failure", message);
}

void BuildLock::write_note(const std::string& kind, const std::string& text) {
  last_beat_ = Clock::now();
  const Fields fields = {{{kind, text}, {"token", random_name()}}};
  try {
    replace_file(note_, fields.text());
  } catch (const FileError&) {
    failed_ = false;  // without the note, waiters build for themselves
  }
}

}  // namespace torchwick

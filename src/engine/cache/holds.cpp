#include "engine/cache/holds.h"

#include <chrono>
#include <memory>
#include <mutex>
#include <thread>

#include "support/error.h"
#include "support/files.h"
#include "support/paths.h"

namespace torchwick {
namespace {

constexpr const char* kLockFile = "/holds.lock";
// The bytes after it are the slots.
constexpr int64_t kTurnByte = 0;
constexpr int64_t kSlots = 1 << 20;

struct Slot {
  std::unique_ptr<FileLock> lock;
  uint64_t lock_inode = 0;
  std::string list;
  std::unordered_set<std::string> ids;
};

// A holder that has been stopped is not awaited for ever.
void await_turn(FileLock& turn) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!turn.try_take() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

uint64_t inode_of(const std::string& path) { return status_of(path).value_or(FileStatus()).inode; }

Slot take_slot(const std::string& cache) {
  make_folders(cache + "/holds");
  Slot slot;
  for (int64_t number = 0; number < kSlots && (!slot.lock || !slot.lock->try_take()); ++number) {
    slot.lock = std::make_unique<FileLock>(cache + kLockFile, kTurnByte + 1 + number);
    slot.list = cache + "/holds/" + std::to_string(number) + ".held";
  }
  slot.lock_inode = inode_of(cache + kLockFile);
  replace_file(slot.list, "");
  return slot;
}

}  // namespace

void hold_entry(const std::string& cache, const std::string& id) {
  static std::mutex mutex;
  // Never destroyed: a fork that exits must not free its parent's slots.
  static auto* const slots = new std::map<std::string, Slot>();
  try {
    const std::scoped_lock lock(mutex);
    Slot& slot = (*slots)[cache];
    // The cache may have been deleted meanwhile.
    if (!slot.lock || slot.lock_inode != inode_of(cache + kLockFile) || !is_file(slot.list)) {
      slot = take_slot(cache);
    }
    if (slot.ids.contains(id)) {
      return;
    }
    append_to_file(slot.list, id + "\n");
    slot.ids.insert(id);
  } catch (const FileError&) {
    return;
  }
  // An eviction that read the lists before this may still be under way.
  FileLock turn(cache + kLockFile, kTurnByte);
  await_turn(turn);
}

HeldEntries::HeldEntries(const std::string& cache) : turn_(cache + kLockFile, kTurnByte) {
  await_turn(turn_);
  for (const std::string& name : list_folder(cache + "/holds")) {
    const int64_t number = leading_number(name).value_or(-1);
    if (number < 0 || number >= kSlots || name != std::to_string(number) + ".held") {
      continue;
    }
    const std::string list = path_from(cache + "/holds", name);
    if (FileLock slot(cache + kLockFile, kTurnByte + 1 + number); slot.try_take()) {
      remove_tree(list);
      continue;
    }
    const Strings ids = split(try_read_file(list).value_or(""), "\n");
    ids_.insert(ids.begin(), ids.end());
  }
}

}  // namespace torchwick

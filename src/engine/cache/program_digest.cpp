#include "engine/cache/program_digest.h"

#include "compat/rules/libraries.h"
#include "engine/cache/engine_digest.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/turns.h"

namespace torchwick {
namespace {

// clang is all in such libraries. glibc's loader lists them, as it does for ldd, in place of
// running the program. The C and C++ runtimes are left out.
Strings libraries_of(const std::string& program, Environment environment) {
  const std::string start = read_part(program, 0, 4096);
  if (!start.starts_with("\177ELF") || !contains(start, "/ld-linux") || !is_executable(program)) {
    return {};
  }
  environment.variables.erase("LD_PRELOAD");
  Observer quiet;
  const Command command = {
      {program, "--version"}, environment.with("LD_TRACE_LOADED_OBJECTS", "1"), "/"};
  Strings libraries;
  for (const std::string& line : split(run(command, quiet).out, "\n")) {
    const std::string_view rest = line_after(line, " => ");
    if (const std::string path(rest.substr(0, rest.rfind(" (")));
        is_absolute(path) && supplier_of(base_name(path)) != Supplier::kSystem) {
      libraries.push_back(path);
    }
  }
  return libraries;
}

}  // namespace

ProgramDigest::ProgramDigest(const Strings& programs, Store store, Environment environment,
                             std::shared_ptr<ProgramDigest> base)
    : store_(std::move(store)), environment_(std::move(environment)), base_(std::move(base)) {
  if (base_) {
    stamps_ = base_->stamps_;
  }
  for (const std::string& path : programs) {
    const std::optional<FileStatus> status = status_of(path);
    if (status && stamps_.insert(status->stamp()).second) {
      programs_.push_back(path);
      was_at_rest_ = was_at_rest_ && is_at_rest(*status);
    }
  }
  key_ = stamps();
}

std::string ProgramDigest::stamps() const {
  Hasher key;
  key.add_all({"programs", kEngineDigest, environment_.get("LD_LIBRARY_PATH")});
  for (const std::string& path : programs_) {
    key.add(path).add(status_of(path).value_or(FileStatus()).stamp());
  }
  return key.finish();
}

bool ProgramDigest::covers(const std::string& path) const {
  return stamps_.contains(status_of(path).value_or(FileStatus()).stamp());
}

Entry ProgramDigest::read_all() const {
  constexpr size_t kPiece = 1 << 16;
  std::set<std::string> digests;
  const auto read = [&](const std::string& path) {
    Hasher hasher;
    for (uint64_t at = 0; !is_unwanted_; at += kPiece) {
      const std::string piece = read_part(path, at, kPiece);
      hasher.add_bytes(quick_digest(piece));
      if (piece.size() < kPiece) {
        break;
      }
    }
    return *digests.insert(hasher.finish()).first;
  };
  Entry entry;
  for (const std::string& program : programs_) {
    read(program);
    for (const std::string& path : is_unwanted_ ? Strings() : libraries_of(program, environment_)) {
      if (!entry.inputs.has_file(path)) {
        const FileStatus status = status_of(path).value_or(FileStatus());
        // No content matches this kind of digest, so the entry holds by the library's stamp alone.
        entry.inputs.add_file(path, status, read(path));
      }
    }
  }
  entry.notes = {
      {{"kind", "probe"}, {"digest", Hasher().add_all({digests.begin(), digests.end()}).finish()}}};
  return entry;
}

Entry ProgramDigest::read_once() const {
  const Turn turn(key_);
  if (std::optional<Entry> entry = store_.find(key_)) {
    return *std::move(entry);
  }
  Entry entry = read_all();
  if (!is_unwanted_ && was_at_rest_ && stamps() == key_) {
    store_.try_add(key_, entry);
  }
  return entry;
}

void ProgramDigest::start() {
  if (base_) {
    base_->start();
  }
  if (programs_.empty() || !value_.empty() || reading_.valid()) {
    return;
  }
  if (const std::optional<Entry> entry = store_.find(key_)) {
    value_ = entry->notes.get("digest");
    return;
  }
  // Where no thread can be started, the work is put off until it is needed.
  reading_ = std::async(std::launch::async | std::launch::deferred, [this] { return read_once(); });
}

std::string ProgramDigest::value() {
  start();
  if (reading_.valid()) {
    try {
      value_ = reading_.get().notes.get("digest");
    } catch (const Error&) {
      value_ = random_name();
    }
  }
  return (base_ ? base_->value() : "") + (stamps() == key_ ? value_ : random_name());
}

Fields ProgramDigest::noted_in(Fields notes) {
  // A listing of the cache reads only the start of the notes, and the last may be long.
  notes.lines.emplace(notes.lines.begin(), "programs", value());
  return notes;
}

}  // namespace torchwick

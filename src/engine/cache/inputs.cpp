#include "engine/cache/inputs.h"

#include "engine/cache/library_digest.h"
#include "engine/spec/lists.h"
#include "support/error.h"
#include "support/paths.h"

namespace torchwick {
namespace {

constexpr const char* kNoStamp = "-";
// In place of an absent name: the folder itself has not become a file.
constexpr const char* kItself = ".";

std::string dated(const FileStatus& status, const std::string& content_digest) {
  return char{Inputs::kDated} + std::to_string(status.modified) + char{Inputs::kDated} +
         content_digest;
}

std::string marked_digest(char mark, const std::string& path, const FileStatus& status) {
  if (mark == Inputs::kFingerprint) {
    return mark + file_fingerprint(path);
  }
  if (const std::string part = mark == Inputs::kLinked ? library_digest(path) : ""; !part.empty()) {
    return mark + part;
  }
  return mark == Inputs::kDated ? dated(status, file_digest(path)) : file_digest(path);
}

std::string trusted_stamp(const std::optional<FileStatus>& status) {
  return status && is_at_rest(*status) ? status->stamp() : kNoStamp;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

}  // namespace

bool is_at_rest(const FileStatus& status) {
  return std::max(status.changed, status.modified) < file_clock() - (2 * kSecond);
}

Inputs Inputs::from_fields(const Fields& fields) {
  Inputs inputs;
  Folder* folder = nullptr;
  for (const auto& [key, value] : fields.lines) {
    std::string_view rest = value;
    if (key == "file") {
      File file = {std::string(take_word(rest)), std::string(take_word(rest))};
      inputs.files_.emplace_hint(inputs.files_.end(), rest, std::move(file));
    } else if (key == "folder") {
      const std::string stamp(take_word(rest));
      folder = &inputs.folders_[std::string(rest)];
      folder->stamp = stamp;
    } else if (key == "absent" && folder != nullptr) {
      const Strings names = split(value, "/");
      folder->absent.insert(names.begin(), names.end());
    }
  }
  return inputs;
}

void Inputs::write_to(Fields& fields) const {
  for (const auto& [path, file] : files_) {
    fields.add("file", join({file.digest, file.stamp, path}, " "));
  }
  for (const auto& [path, folder] : folders_) {
    fields.add("folder", folder.stamp + " " + path);
    fields.add("absent", join({folder.absent.begin(), folder.absent.end()}, "/"));
  }
}

void Inputs::add_file(const std::string& path, const FileStatus& status,
                      const std::string& content_digest, bool is_dated) {
  files_.emplace(
      path, File{is_dated ? dated(status, content_digest) : content_digest, trusted_stamp(status)});
}

void Inputs::add_file(const std::string& path, Part part) {
  if (!has_file(path)) {
    const FileStatus status = status_of(path).value_or(FileStatus());
    add_file(path, status, marked_digest(part, path, status));
  }
}

void Inputs::add_absent(const std::string& path) {
  const auto [folder, is_new] = folders_.try_emplace(parent_of(path));
  if (is_new) {
    folder->second.stamp = trusted_stamp(status_of(folder->first));
  }
  // What a broken link leads to can appear without a change to the link's folder.
  if (folder->second.stamp != kNoStamp && own_status_of(path).value_or(FileStatus()).is_link) {
    folder->second.stamp = kNoStamp;
  }
  folder->second.absent.insert(base_name(path));
}

void Inputs::add_folder(const std::string& path) { add_absent(path + "/" + kItself); }

void Inputs::merge(const Inputs& other) {
  for (const auto& [path, file] : other.files_) {
    // Two parts that saw different content leave a digest that nothing matches.
    File& mine = files_.emplace(path, file).first->second;
    if (file.digest.ends_with(char{kDated} + mine.digest)) {
      mine = file;
    } else if (mine.digest != file.digest && !mine.digest.ends_with(char{kDated} + file.digest)) {
      mine = {"mixed", kNoStamp};
    }
  }
  for (const auto& [path, folder] : other.folders_) {
    Folder& mine = folders_.emplace(path, folder).first->second;
    mine.stamp = mine.stamp == folder.stamp ? mine.stamp : kNoStamp;
    mine.absent.insert(folder.absent.begin(), folder.absent.end());
  }
}

Strings Inputs::paths() const { return mapped(files_, &decltype(files_)::value_type::first); }

bool Inputs::unchanged() const {
  const auto file_holds = [](const auto& entry) {
    const auto& [path, file] = entry;
    const std::optional<FileStatus> status = status_of(path);
    return status && (status->stamp() == file.stamp ||
                      file.digest == marked_digest(file.digest[0], path, *status));
  };
  const auto folder_holds = [](const auto& entry) {
    const std::optional<FileStatus> status = status_of(entry.first);
    return !status || status->stamp() == entry.second.stamp ||
           std::ranges::none_of(entry.second.absent, [&](const std::string& name) {
             return name == kItself ? !status->is_folder
                                    : status_of(entry.first + "/" + name).has_value();
           });
  };
  try {
    return std::ranges::all_of(files_, file_holds) && std::ranges::all_of(folders_, folder_holds);
  } catch (const FileError&) {
    return false;
  }
}

Inputs Inputs::moved(const std::function<std::string(const std::string&)>& place) const {
  Inputs inputs;
  for (const auto& [path, file] : files_) {
    if (const std::string here = place(path); !here.empty()) {
      inputs.files_[here] = {file.digest, kNoStamp};
    }
  }
  for (const auto& [path, folder] : folders_) {
    if (const std::string here = place(path); !here.empty()) {
      inputs.folders_[here].stamp = kNoStamp;
      inputs.folders_[here].absent.insert(folder.absent.begin(), folder.absent.end());
    }
  }
  return inputs;
}

std::optional<Inputs> Inputs::restamped() const {
  Inputs stamped;
  for (const auto& [path, file] : files_) {
    stamped.files_[path] = {file.digest, trusted_stamp(status_of(path))};
  }
  for (const auto& [path, folder] : folders_) {
    for (const std::string& name : folder.absent) {
      stamped.add_absent(path_from(path, name));
    }
  }
  return moved(std::identity()).unchanged() ? std::optional(std::move(stamped)) : std::nullopt;
}

}  // namespace torchwick

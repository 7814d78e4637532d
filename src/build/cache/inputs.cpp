#include "build/cache/inputs.h"

#include "support/error.h"
#include "support/paths.h"

namespace torchwick {
namespace {

constexpr const char* kNoStamp = "-";
constexpr char kFingerprintMark = '~';

// Some file systems count in seconds, so a second write could get the same stamp as the first.
std::string trusted_stamp(const std::optional<FileStatus>& status) {
  return status && std::max(status->changed, status->modified) < file_clock() - (2 * kSecond)
             ? status->stamp()
             : kNoStamp;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

}  // namespace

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
                      const std::string& content_digest) {
  files_.emplace(path, File{content_digest, trusted_stamp(status)});
}

void Inputs::add_file(const std::string& path) {
  if (path.ends_with(".so") || path.ends_with(".dll") || contains(base_name(path), ".so.")) {
    add_program(path);
  } else if (!has_file(path)) {
    const FileStatus status = status_of(path).value_or(FileStatus());
    add_file(path, status, file_digest(path));
  }
}

void Inputs::add_program(const std::string& path) {
  if (!has_file(path)) {
    const FileStatus status = status_of(path).value_or(FileStatus());
    add_file(path, status, kFingerprintMark + file_fingerprint(path));
  }
}

void Inputs::add_absent(const std::string& path) {
  const auto [folder, is_new] = folders_.try_emplace(parent_of(path));
  if (is_new) {
    folder->second.stamp = trusted_stamp(status_of(folder->first));
  }
  folder->second.absent.insert(base_name(path));
}

void Inputs::merge(const Inputs& other) {
  for (const auto& [path, file] : other.files_) {
    // Two parts that saw different content leave a digest that nothing matches.
    if (File& mine = files_.emplace(path, file).first->second; mine.digest != file.digest) {
      mine = {"mixed", kNoStamp};
    }
  }
  for (const auto& [path, folder] : other.folders_) {
    Folder& mine = folders_.emplace(path, folder).first->second;
    mine.stamp = mine.stamp == folder.stamp ? mine.stamp : kNoStamp;
    mine.absent.insert(folder.absent.begin(), folder.absent.end());
  }
}

Strings Inputs::paths() const {
  Strings paths;
  for (const auto& [path, file] : files_) {
    paths.push_back(path);
  }
  return paths;
}

bool Inputs::unchanged() const {
  const auto file_holds = [](const auto& entry) {
    const auto& [path, file] = entry;
    const std::optional<FileStatus> status = status_of(path);
    return status && (status->stamp() == file.stamp ||
                      file.digest == (file.digest.starts_with(kFingerprintMark)
                                          ? kFingerprintMark + file_fingerprint(path)
                                          : file_digest(path)));
  };
  const auto folder_holds = [](const auto& entry) {
    const std::optional<FileStatus> status = status_of(entry.first);
    return !status || status->stamp() == entry.second.stamp ||
           std::ranges::none_of(entry.second.absent, [&](const std::string& name) {
             return status_of(entry.first + "/" + name).has_value();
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
  const Inputs bare = moved([](const std::string& path) { return path; });
  Inputs stamped = bare;
  for (auto& [path, file] : stamped.files_) {
    file.stamp = trusted_stamp(status_of(path));
  }
  for (auto& [path, folder] : stamped.folders_) {
    folder.stamp = trusted_stamp(status_of(path));
  }
  return bare.unchanged() ? std::optional(std::move(stamped)) : std::nullopt;
}

}  // namespace torchwick

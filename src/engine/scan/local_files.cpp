#include "engine/scan/local_files.h"

#include "engine/scan/torch_paths.h"
#include "support/error.h"
#include "toolchain/flags.h"

namespace torchwick {

bool is_system_folder(const std::string& folder) {
  return is_one_of(folder, {"/usr/include", "/usr/local/include"}) || holds_real_headers(folder) ||
         is_file(folder + "/crt/host_config.h") || is_file(folder + "/bits/libc-header-start.h");
}

std::string place_under(const std::string& root, const std::string& path) {
  return kOnWindows ? root + "/" + replace_all(path, ":", "%3A") : root + path;
}

void LocalFiles::lay_out(const std::string& root) const {
  const auto place = [&](const std::string& path) {
    if (!is_absolute(path) || has_item(split(path, "/"), "..")) {
      throw Error("the caller sent the path " + printable(path) + ", which leads elsewhere");
    }
    return place_under(root, path);
  };
  for (const std::string& folder : folders) {
    make_folders(place(folder));
  }
  for (const auto& [path, content] : files) {
    make_folders(parent_of(place(path)));
    write_file(place(path), content);
  }
  for (const auto& [path, target] : links) {
    make_link(place(path), place(target));
  }
}

FileGatherer::FileGatherer(const Strings& include_folders, std::string torch_headers)
    : torch_headers_(std::move(torch_headers)) {
  for (const std::string& folder : include_folders) {
    if (is_folder(folder) && !has_item(include_folders_, folder)) {
      include_folders_.push_back(folder);
      add_folder(folder);
    }
  }
}

std::string FileGatherer::follow(const std::string& path) {
  std::string real = path.substr(0, path.find('/') + 1);  // the root, with any drive
  for (const std::string& part : split(path.substr(real.size()), "/")) {
    found.folders.insert(real);
    const std::string next = join({real, real.ends_with('/') ? "" : "/", part}, "");
    real = real_path(next);
    if (real != next && !is_one_of(part, {".", ".."})) {
      found.links[next] = real;
    }
  }
  return real;
}

void FileGatherer::add_file(const std::string& path) {
  if (!is_file(path)) {
    return;
  }
  const std::string real = follow(path);
  // A compiler looks beside a link, not beside its target.
  const std::string location = real_location(path);
  if (!visited_.insert(location).second) {
    return;
  }
  // A namesake that the compiler never opens may be unreadable.
  if (std::optional<std::string> content = try_read_file(real)) {
    const Mentions mentions = mentions_in(found.files[real] = *std::move(content));
    add_mentioned(mentions, parent_of(location));
    note_fixed(mentions.all());
  }
}

void FileGatherer::add_source(const Source& source, const std::string& beside,
                              const Strings& flags) {
  Mentions from_flags = mentions_in(definitions_in(flags));
  from_flags.quoted = forced_includes_in(flags);
  add_mentioned(from_flags, beside);
  note_fixed(from_flags.tested);
  if (source.path.empty()) {
    add_mentioned(mentions_in(source.text), beside);
  } else {
    add_file(source.path);
    add_mentioned(from_flags, parent_of(source.path));
  }
}

void FileGatherer::note_fixed(const Strings& names) {
  for (const std::string& name : names) {
    fixed_header = is_absolute(name) ? name : fixed_header;
  }
}

void FileGatherer::add_mentioned(const Mentions& mentions, const std::string& beside) {
  embeds = embeds || mentions.embeds;
  has_computed_embed = has_computed_embed || mentions.has_computed_embed;
  for (const Strings* names : {&mentions.quoted, &mentions.angled, &mentions.tested}) {
    for (const std::string& name : *names) {
      Strings folders = is_absolute(name) ? Strings{"/"} : include_folders_;
      if (names != &mentions.angled && !beside.empty()) {
        folders.push_back(beside);
      }
      if (!torch_headers_.empty() && (is_stable_header(name) || is_inside(beside, torch_headers_) ||
                                      (names == &mentions.tested && !is_in_real_folder(name)))) {
        folders.push_back(torch_headers_);
      }
      for (const std::string& folder : folders) {
        add_file(path_from(folder, name));
      }
    }
  }
}

}  // namespace torchwick

#include "engine/cache/dependencies.h"

#include "engine/cache/listings.h"
#include "engine/scan/macro_tests.h"
#include "support/error.h"
#include "support/hash.h"

namespace torchwick {
namespace {

bool tells_time(std::string_view text) {
  return contains_any(text, {"__DATE__", "__TIME__", "__TIMESTAMP__"});
}

Observed finish_search(Search& search, const Reads& reads) {
  for (const std::string& path : reads.others) {
    search.add_file(path);
  }
  for (const std::string& path : reads.absent) {
    search.look(parent_of(path), base_name(path));
  }
  search.observed.settled &= reads.is_complete;
  return std::move(search.observed);
}

}  // namespace

class DependencyTracker::Compile {
 public:
  Compile(DependencyTracker& tracker, const CompileReads& reads, const PathWatch& watch)
      : reads_(reads),
        search_(tracker.own_folders_, watch),
        from_flags_(mentions_in(reads.definitions)) {
    for (const std::string& folder : reads.include_folders) {
      // A compiler may report a header under either spelling of its folder.
      prefixes_.insert({folder, real_path(folder)});
      if (!search_.is_own(folder)) {
        searched_.insert(folder);
      }
    }
    const Strings system = concat({reads.system_folders, mapped(reads.system_folders, real_path)});
    for (const std::string& path : reads.headers) {
      const std::string respelled = with_real_folder(path);
      note_name(path);
      note_name(respelled);
      const bool is_users = std::ranges::none_of(system, [&](const std::string& folder) {
        return is_inside(path, folder) || is_inside(respelled, folder);
      });
      if (const Header* header = tracker.read_header(path, is_users)) {
        files_.push_back({path, *header, is_users});
      } else {
        search_.observed.settled = false;
      }
    }
  }

  Observed finish() {
    add_headers();
    add_assembled();
    add_tested();
    add_precompiled();
    // The order of the folders is ignored: a namesake in any of them counts as a change.
    for (const std::string& folder : searched_) {
      for (const std::string& name : names_) {
        search_.look(folder, name);
      }
    }
    return finish_search(search_, reads_);
  }

 private:
  struct File {
    const std::string& path;
    const Header& header;
    bool is_users;
  };

  bool any_file(bool Header::* has) const {
    return std::ranges::any_of(files_, [&](const File& file) { return file.header.*has; });
  }

  // nvcc reaches its own headers through bin/.., which is in no flag.
  std::string with_real_folder(const std::string& path) {
    const size_t dots = path.rfind("/../");
    if (dots == std::string::npos) {
      return path;
    }
    const auto [real, is_new] = real_folders_.try_emplace(path.substr(0, dots + 3));
    real->second = is_new ? real_path(real->first) : real->second;
    return real->second + path.substr(dots + 3);
  }

  // By which it may have been looked for.
  void note_name(const std::string& path) {
    for (const std::string& prefix : prefixes_) {
      if (is_inside(path, prefix)) {
        names_.insert(path.substr(prefix.size() + 1));
      }
    }
  }

  void add_headers() {
    // torch's builder compiles a file again when it is touched, which __TIME__ and its like show.
    const bool is_dated = tells_time(reads_.definitions) || any_file(&Header::tells_time);
    for (const auto& [path, header, is_users] : files_) {
      if (search_.is_own(path)) {
        continue;
      }
      search_.check_unmoved(path);
      search_.observed.inputs.add_file(path, header.status, header.digest, is_dated && is_users);
      for (const std::string& name : header.quoted) {
        search_.look(parent_of(path), name);
      }
      if (header.has_computed_include) {
        searched_.insert(parent_of(path));
      }
    }
  }

  void add_assembled() {
    if (!reads_.assembled) {
      search_.observed.settled &= !from_flags_.embeds && !any_file(&Header::embeds);
      return;
    }
    for (const std::string& path : *reads_.assembled) {
      note_name(path);
      search_.add_file(path);
    }
  }

  void add_tested() {
    std::set<std::string> users_folders;
    for (const auto& [path, header, is_users] : files_) {
      const Strings beside = search_.is_own(path) ? Strings() : Strings{parent_of(path)};
      for (const std::string& name : header.tested) {
        test(name, beside, is_users);
      }
      if (is_users || header.has_computed_test) {
        users_folders.insert(beside.begin(), beside.end());
      }
    }
    if (!from_flags_.has_computed_test && !any_file(&Header::has_computed_test)) {
      return;
    }
    MacroTests tests;
    tests.read_directives(reads_.definitions);
    for (const File& file : files_) {
      tests.read_directives(try_read_file(file.path).value_or(""));
    }
    const std::optional<NameSet> names = std::move(tests).tested_headers();
    search_.observed.settled &= names.has_value();
    // The test may have been made in any of the user's files.
    for (const std::string& name : names.value_or(NameSet())) {
      test(name, {users_folders.begin(), users_folders.end()}, false);
    }
  }

  void test(const std::string& name, Strings folders, bool is_users) {
    folders.insert(folders.end(), searched_.begin(), searched_.end());
    bool is_found = false;
    for (const std::string& folder : folders) {
      is_found = search_.look_and_add(folder, name) || is_found;
    }
    // The tool may have found it in a folder that it has left since.
    for (const std::string& folder : is_users && !is_found ? folders : Strings()) {
      const std::optional<FileStatus> status = status_of(parent_of(path_from(folder, name)));
      search_.observed.settled &= !status || !search_.watch.has_changed(*status);
    }
  }

  // gcc takes NAME.gch in place of a header, and then lists neither. clang does so after -include.
  void add_precompiled() {
    const auto look_for = [&](const std::string& name, Strings folders, Choices endings) {
      folders.insert(folders.end(), searched_.begin(), searched_.end());
      for (const std::string& folder : folders) {
        for (const std::string_view ending : endings) {
          const std::string file = name + std::string(ending);
          if (search_.look_and_add(folder, file)) {
            names_.insert(name);
          } else if (is_folder(path_from(folder, file))) {
            search_.observed.settled = false;  // gcc tries every file in it
          }
        }
      }
    };
    for (const std::string& name : reads_.forced_includes) {
      look_for(name, {}, {".gch", ".pch"});
    }
    std::set<std::string> wanted;
    for (const auto& [path, header, is_users] : files_) {
      if (!is_users) {
        continue;
      }
      wanted.insert(header.angled.begin(), header.angled.end());
      for (const std::string& name : header.quoted) {
        look_for(name, search_.is_own(path) ? Strings() : Strings{parent_of(path)}, {".gch"});
      }
    }
    for (const std::string& name : wanted) {
      look_for(name, {}, {".gch"});
    }
  }

  const CompileReads& reads_;
  Search search_;
  Mentions from_flags_;
  std::vector<File> files_;
  std::set<std::string> prefixes_;
  std::set<std::string> searched_;
  std::set<std::string> names_;
  std::map<std::string, std::string> real_folders_;
};

const DependencyTracker::Header* DependencyTracker::read_header(const std::string& path,
                                                                bool is_users) {
  const std::optional<FileStatus> status = status_of(path);
  if (!status || status->is_folder) {
    return nullptr;
  }
  Header& header = headers_[path];
  if (header.status.stamp() != status->stamp()) {
    const std::optional<std::string> content = try_read_file(path);
    if (!content) {
      return nullptr;
    }
    header = {mentions_in(*content), *status, digest(*content), is_users && tells_time(*content)};
  }
  return &header;
}

Observed DependencyTracker::of_compile(const CompileReads& reads, const PathWatch& watch) {
  return Compile(*this, reads, watch).finish();
}

Observed DependencyTracker::of_link(const LinkReads& reads, const PathWatch& watch) const {
  Search search(own_folders_, watch);
  std::set<std::string> names(reads.library_names.begin(), reads.library_names.end());
  for (Strings left = reads.linked; !left.empty();) {
    const std::string path = std::move(left.back());
    left.pop_back();
    if (search.is_own(path) || search.observed.inputs.has_file(path)) {
      continue;
    }
    search.add_file(path, Inputs::kLinked);
    try {
      append(left, thin_members_of(path));
    } catch (const FileError&) {
      search.observed.settled = false;
    }
  }
  // A script, or a flag that is not read here, may have had any of them looked for.
  const auto is_outside = [&](const std::string& path) { return !search.is_own(path); };
  for (const std::string& name : mapped(filtered(reads.linked, is_outside), base_name)) {
    names.insert(name);
    if (const std::string stem = name.substr(0, name.rfind('.'));
        ends_with_any(name, {".so", ".a"})) {
      names.insert({stem + ".so", stem + ".a"});
    }
  }
  for (const std::string& folder : filtered(reads.library_folders, is_outside)) {
    for (const std::string& name : names) {
      search.look(folder, name);
    }
  }
  return finish_search(search, reads);
}

}  // namespace torchwick

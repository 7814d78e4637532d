#include "toolchain/flags.h"

#include "support/error.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/shell_words.h"

namespace torchwick {
namespace {

const Choices kIncludeOptions = {"-I",         "-isystem",       "-iquote",
                                 "-idirafter", "--include-path", "--system-include"};

const Choices kForcedIncludes = {"-include", "-imacros", "--pre-include"};

bool takes_joined_value(std::string_view name) {
  return is_one_of(name, {"-I", "-L", "-l", "-D", "-isystem", "-iquote", "-idirafter", "-include"});
}

// Calls `visit(position, offset)` for each value, which is flags[position].substr(offset).
template <class Visitor>
void visit_values(const Strings& flags, Choices names, const Visitor& visit) {
  for (size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    for (const std::string_view name : names) {
      if (flag == name && i + 1 < flags.size()) {
        visit(++i, 0);
        break;
      }
      if (flag.starts_with(name) && flag.size() > name.size() &&
          (flag[name.size()] == '=' || takes_joined_value(name))) {
        visit(i, name.size() + (flag[name.size()] == '=' ? 1 : 0));
        break;
      }
    }
  }
}

bool is_whole_path(std::string_view item) {
  item.remove_prefix(starts_with_any(item, {"-I", "-L"}) ? 2 : 0);
  return is_absolute(item) && status_of(std::string(item));
}

// torch's shell would expand `$$NAME`. Behind a backslash or a quote it is text, as in \$$ORIGIN.
bool names_shell_variable(const std::string& item) {
  const size_t at = item.find("$$");
  return at != std::string::npos && !contains_any(item.substr(0, at), {"'", "\\"}) &&
         !contains(item, "ORIGIN");
}

}  // namespace

Strings split_flags(const Strings& items, const std::string& origin) {
  Strings pieces;
  for (const std::string& item : items) {
    if (contains(item, {"\0", 1})) {
      throw UsageError(origin + " holds a NUL character; remove it");
    }
    // On Windows torch quotes each item, so it is one word.
    if (kOnWindows || is_whole_path(item)) {
      pieces.push_back(quote_words({item}));
    } else if (names_shell_variable(item)) {
      throw UsageError(origin + " names a shell variable in \"" + item +
                       "\", and torchwick runs no shell; pass its value");
    } else {
      pieces.push_back(replace_all(trim(item), "$$", "$"));
    }
  }
  Strings flags;
  for (const std::string& word : split_words(join(pieces, " "), origin)) {
    const Strings matches =
        is_absolute(word) && contains(word, "*") ? matching_paths(word) : Strings();
    append(flags, matches.empty() ? Strings{word} : matches);
  }
  std::erase(flags, "");
  return flags;
}

Strings option_values(const Strings& flags, Choices names) {
  Strings values;
  visit_values(flags, names, [&](size_t position, size_t offset) {
    values.push_back(flags[position].substr(offset));
  });
  return values;
}

Strings without_options(const Strings& flags, Choices names) {
  Strings kept = flags;
  visit_values(flags, names, [&](size_t position, size_t offset) {
    kept[position].clear();
    kept[offset == 0 ? position - 1 : position].clear();
  });
  std::erase(kept, "");
  return kept;
}

Strings with_folders_changed(const Strings& flags,
                             const std::function<std::string(const std::string&)>& change) {
  Strings changed = flags;
  const auto apply = [&](size_t position, size_t offset) {
    changed[position].replace(offset, std::string::npos, change(flags[position].substr(offset)));
  };
  visit_values(flags, kIncludeOptions, apply);
  visit_values(flags, {"-L"}, apply);
  return changed;
}

Strings with_real_folders(const Strings& flags, const std::string& folder) {
  return with_folders_changed(flags, [&](const std::string& path) {
    const bool found = (is_absolute(path) || !folder.empty()) && is_folder(path_from(folder, path));
    return found ? real_path(path_from(folder, path)) : path;
  });
}

Strings with_paths_changed(const Strings& flags, const std::string& folder,
                           const std::function<std::string(const std::string&)>& change) {
  const auto is_placed = [&](const std::string& path) {
    return is_absolute(path) || !folder.empty();
  };
  Strings changed = with_folders_changed(flags, [&](const std::string& path) {
    return is_placed(path) ? change(path_from(folder, path)) : path;
  });
  visit_values(flags, kForcedIncludes, [&](size_t position, size_t offset) {
    // Any other name is looked for on the include path.
    if (const std::string name = flags[position].substr(offset);
        is_absolute(name) || (is_placed(name) && is_file(path_from(folder, name)))) {
      changed[position].replace(offset, std::string::npos, change(path_from(folder, name)));
    }
  });
  return changed;
}

std::string fixed_path_in(const Strings& flags, const std::string& folder) {
  Strings rest = flags;
  for (const Choices names : {kIncludeOptions, kForcedIncludes, {"-ccbin", "--compiler-bindir"}}) {
    rest = without_options(rest, names);
  }
  rest = with_nested_flags(rest, folder);
  Strings paths = files_named_in(rest, folder);
  append(paths, include_folders_in(rest));
  return paths.empty() ? "" : paths[0];
}

Strings with_nested_flags(const Strings& flags, const std::string& folder) {
  Strings nested;
  for (const std::string& list :
       option_values(flags, {"-Xcompiler", "--compiler-options", "-Xpreprocessor", "-Xlinker"})) {
    append(nested, split(list, ", "));
  }
  Strings files = option_values(flags, {"-optf", "--options-file"});
  for (const std::string& flag : flags) {
    if (starts_with_any(flag, {"-Wl,", "-Wp,"})) {
      append(nested, split(flag.substr(4), ","));
    } else if (flag.starts_with('@')) {
      files.push_back(flag.substr(1));
    }
  }
  for (const std::string& file : files) {
    append(nested, split_words(try_read_file(path_from(folder, file)).value_or(""), file));
  }
  Strings all = flags;
  append(all, nested);
  return all;
}

Strings include_folders_in(const Strings& flags) { return option_values(flags, kIncludeOptions); }

Strings files_named_in(const Strings& flags, const std::string& folder) {
  Strings files;
  for (const std::string& flag : flags) {
    Strings pieces = flag.starts_with("-D") ? Strings() : split(flag, ",=@");
    if (starts_with_any(flag, {"-T", "/"})) {
      pieces.push_back(flag.substr(flag[0] == '/' ? 0 : 2));
    }
    for (const std::string& piece : pieces) {
      if ((is_absolute(piece) || !folder.empty()) && is_file(path_from(folder, piece))) {
        files.push_back(path_from(folder, piece));
      }
    }
  }
  return files;
}

}  // namespace torchwick

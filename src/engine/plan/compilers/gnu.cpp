// gcc and clang, for Linux or as MinGW, and what other adapters take from them.
#include "engine/cache/listings.h"
#include "engine/plan/compilers/adapter.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

class GnuAdapter : public HostAdapter {
 public:
  using HostAdapter::HostAdapter;

  Strings compile(CompileStep& step) const override {
    const Strings own = compiler.family == CompilerFamily::kGcc ? Strings{kKeepLinks} : Strings();
    return gnu_compile(concat({program(), own}), step);
  }

  Strings link(const LinkStep& step) const override {
    const Strings listing = {"-Xlinker", "--dependency-file=" + step.listing};
    return concat({step.objects,
                   step.arguments,
                   step.listing.empty() ? Strings() : listing,
                   {"-Wl,--trace", "-o", step.output}});
  }

  std::optional<Strings> files_linked(const LinkStep& step, const Outcome& outcome) const override {
    Strings files = parse_link_trace(outcome.out, step.current_folder);
    if (const std::optional<std::string> text = try_read_file(step.listing)) {
      append(files, parse_link_depfile(*text, step.current_folder));
      return files;
    }
    // The trace has neither the scripts that another includes nor, from all linkers, those that -l
    // finds.
    const Strings flags = with_nested_flags(step.arguments, step.current_folder);
    for (const std::string& folder : option_values(flags, {"-L"})) {
      for (const std::string& name : option_values(flags, {"-l"})) {
        append(files, files_named_in({folder + "/lib" + name + ".so"}, step.current_folder));
      }
    }
    const Strings scripts = concat({files_named_in(flags, step.current_folder), files});
    const bool has_unlisted = std::ranges::any_of(scripts, [](const std::string& file) {
      const std::string start = read_part(file, 0, 1 << 16);
      return !contains(start, {"\0", 1}) && contains(start, "INCLUDE");
    });
    return has_unlisted || files.empty() ? std::nullopt : std::optional(files);
  }
};

}  // namespace

Strings CompilerAdapter::read_listing(const std::string& text) const {
  return parse_depfile(replace_all(text, "\r\n", "\n"));
}

std::optional<std::string> CompilerAdapter::response_file(const Strings& words) const {
  std::string text;
  for (const std::string& word : words) {
    text += "\"" + replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\"") + "\"\n";
  }
  return text;
}

Strings GpuAdapter::link_device_code(const LinkStep& step) const {
  return concat({program(), step.arguments, step.objects, {"-o", step.output}});
}

Strings gnu_compile(Strings program, const CompileStep& step, const Strings& language) {
  append(program, step.beside.empty() ? Strings() : Strings{"-iquote", step.beside});
  append(program, concat({step.renamings, step.arguments}));
  std::erase(program, "-MMD");  // it would leave system headers out of the listing
  return concat({program, language, {"-c", step.input, "-o", step.object}});
}

std::shared_ptr<const HostAdapter> gnu_adapter(const Compiler& compiler) {
  return std::make_shared<GnuAdapter>(compiler);
}

}  // namespace torchwick

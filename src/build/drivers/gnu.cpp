// gcc and clang, for Linux or as MinGW, and what other drivers take from them.
#include "build/cache/dependencies.h"
#include "build/drivers/driver.h"

namespace torchwick {
namespace {

class GnuDriver : public HostDriver {
 public:
  explicit GnuDriver(Compiler compiler) : compiler_(std::move(compiler)) {}

  Strings program() const override { return compiler_.command(); }

  Strings compile(CompileStep& step) const override {
    Strings words = program();
    append(words, compiler_.family == CompilerFamily::kGcc ? Strings{kKeepLinks} : Strings());
    return gnu_compile(std::move(words), step);
  }

  Strings link(const LinkStep& step) const override {
    Strings words = step.objects;
    append(words, step.arguments);
    append(words, {"-Wl,--trace", "-o", step.output});
    return words;
  }

  Strings files_linked(const LinkStep& step, const Outcome& outcome) const override {
    return parse_link_trace(outcome.out, step.current_folder);
  }

 private:
  Compiler compiler_;
};

}  // namespace

Strings Driver::read_listing(const std::string& text) const {
  return parse_depfile(replace_all(text, "\r\n", "\n"));
}

std::optional<std::string> Driver::response_file(const Strings& words) const {
  std::string text;
  for (const std::string& word : words) {
    text += "\"" + replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\"") + "\"\n";
  }
  return text;
}

Strings GpuDriver::link_device_code(const LinkStep& step) const {
  Strings words = program();
  append(words, step.arguments);
  append(words, step.objects);
  append(words, {"-o", step.output});
  return words;
}

Strings gnu_compile(Strings program, const CompileStep& step, const Strings& language) {
  append(program, step.beside.empty() ? Strings() : Strings{"-iquote", step.beside});
  append(program, step.renamings);
  append(program, step.arguments);
  std::erase(program, "-MMD");  // it would leave system headers out of the listing
  append(program, language);
  append(program, {"-c", step.input, "-o", step.object});
  return program;
}

std::shared_ptr<const HostDriver> gnu_driver(const Compiler& compiler) {
  return std::make_shared<GnuDriver>(compiler);
}

}  // namespace torchwick

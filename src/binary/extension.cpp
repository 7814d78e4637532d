#include "binary/extension.h"

#include "binary/elf.h"
#include "binary/elf_format.h"
#include "binary/pe.h"

namespace torchwick {

ExtensionFacts read_extension(const std::string& path) {
  const Binary binary = reading(path, [&] {
    const Bytes file = Bytes::of_file(path);
    if (is_pe64(file)) {
      return parse_pe(file, Depth::kLinks);
    }
    if (file.start(elf::kMagic.size()) != elf::kMagic) {
      throw BadContent("is not a 64-bit Linux binary");
    }
    return parse_elf(file, Depth::kLinks);
  });
  ExtensionFacts facts = {binary.record, {}};
  for (const std::string& name : binary.exports) {
    if (name.starts_with("PyInit_")) {
      facts.modules.emplace_back(line_after(name, "PyInit_"));
    }
  }
  return facts;
}

}  // namespace torchwick

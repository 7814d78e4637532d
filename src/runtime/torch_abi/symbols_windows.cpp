#include <map>

#include "runtime/loader/loader.h"
#include "runtime/torch_abi/msvc_symbols.h"
#include "runtime/torch_abi/torch_abi.h"
#include "support/text.h"

namespace torchwick::runtime {
namespace {

MsvcFunction look_up(const std::string& symbol) {
  static const LoadedLibrary library("torch_python.dll");
  const std::string start = "\n" + symbol + "\t";
  // Releases may differ in a symbol, and each has a row.
  for (size_t at = kMsvcSymbols.find(start); at != std::string_view::npos;
       at = kMsvcSymbols.find(start, at + 1)) {
    const Strings row = split(line_after(kMsvcSymbols.substr(at), start), "\t");
    if (void* address = library.find(row[1].c_str())) {
      return {address, contains(row[0], "m"), contains(row[0], "c")};
    }
  }
  return {symbol.starts_with("_Z") ? nullptr : library.find(symbol.c_str())};
}

}  // namespace

void* find_in_torch(const char* symbol) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, MsvcFunction>;
  const std::scoped_lock lock(mutex);
  auto found = known.find(symbol);
  if (found == known.end()) {
    found = known.emplace(symbol, look_up(symbol)).first;
  }
  return found->second.address != nullptr ? &found->second : nullptr;
}

void for_each_operator(const std::function<void(std::string_view, const char*)>& visit) {
  constexpr std::string_view kPrefix = "?call@";
  LoadedLibrary("torch_cpu.dll").for_each_export(kPrefix, [&](const char* symbol) {
    const std::string_view rest = symbol + kPrefix.size();
    const std::string_view name = rest.substr(0, rest.find('@'));
    if (rest.substr(name.size()).starts_with("@_ops@at@@")) {
      visit(name, symbol);
    }
  });
}

std::string parameters_of(const char* symbol) {
  std::string text = demangle(symbol);
  text.erase(0, text.find('(') + 1);
  constexpr std::pair<const char*, const char*> kSpellings[] = {{"class ", ""},
                                                                {"struct ", ""},
                                                                {"enum ", ""},
                                                                {"__ptr64", ""},
                                                                {" ", ""},
                                                                {"__int64", "long"},
                                                                {"void)", ""},
                                                                {")", ","},
                                                                {"bool,2>", "bool,2ul>"},
                                                                {"bool,3>", "bool,3ul>"},
                                                                {"bool,4>", "bool,4ul>"}};
  for (const auto& [own, gccs] : kSpellings) {
    text = replace_all(text, own, gccs);
  }
  return text;
}

}  // namespace torchwick::runtime

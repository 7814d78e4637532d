#include "compat/audit/system_check.h"

#include "compat/explain/refusals.h"
#include "compat/rules/torch_releases.h"
#include "support/paths.h"
#include "toolchain/supported.h"

namespace torchwick {
namespace {

// A library with no more than this is likely to find room, whatever was opened before it.
constexpr uint64_t kSureThreadStorage = 512;

// Python calls the function that is named after the file. torchwick's own loader does not need
// that.
std::optional<Finding> check_module_name(const Binary& binary) {
  const std::string file = base_name(binary.path);
  const std::string name = file.substr(0, file.find('.'));
  const bool is_for_import = !binary.record || contains_any(file, {".cpython-", ".abi3"});
  if (!is_python_module(binary) || !is_for_import || is_runtime(binary) || name == "__init__" ||
      file.starts_with("lib") || binary.has_export("PyInit_" + name) ||
      binary.has_export("PyModExport_" + name)) {
    return std::nullopt;
  }
  return Finding{
      Level::kDoubt, "module-name",
      "it holds a Python module, but no PyInit_" + name + ", so `import " + name + "` fails",
      "give the file the name that the module was built with"};
}

}  // namespace

Findings check_file(const Binary& binary, const Version& glibc) {
  if (binary.is_program) {
    const bool is_named_as_library = binary.format == "elf" && binary.path.ends_with(".so");
    return is_named_as_library ? Findings{explain_refused_dlopen("it", true)} : Findings();
  }
  Findings findings;
  if (binary.refuses_dlopen) {
    findings.push_back(explain_refused_dlopen("it", false));
  }
  if (binary.needs_executable_stack) {
    findings.push_back(explain_executable_stack("it", !glibc ? Level::kDoubt
                                                      : glibc >= kFirstWithoutExecutableStack
                                                          ? Level::kFault
                                                          : Level::kNote));
  }
  if (binary.static_thread_storage > kSureThreadStorage) {
    findings.push_back(explain_static_thread_storage("it", Level::kDoubt));
    findings.back().evidence = {"it has " + std::to_string(binary.static_thread_storage) +
                                " bytes"};
  }
  if (binary.x86_level > 1) {
    findings.push_back(explain_processor_level("it", Level::kDoubt,
                                               "x86-64-v" + std::to_string(binary.x86_level)));
  }
  if (std::optional<Finding> finding = check_module_name(binary)) {
    findings.push_back(std::move(*finding));
  }
  return findings;
}

Findings check_record_age(const BuildRecord& record, int table_version, bool is_refused) {
  const auto versions = [](int needed, int own) {
    return std::to_string(needed) + ", and this one has " + std::to_string(own);
  };
  const std::string evidence =
      record.format > kRecordFormat
          ? "its record has format " + versions(record.format, kRecordFormat)
      : record.table > table_version
          ? "it needs the runtime's table " + versions(record.table, table_version)
          : "";
  if (evidence.empty()) {
    return {};
  }
  return {{is_refused ? Level::kFault : Level::kDoubt,
           "newer-torchwick",
           std::string("it was built by a newer torchwick, ") +
               (is_refused ? "and this one refuses to load it"
                           : "so this one cannot tell all that it needs"),
           "upgrade torchwick",
           {evidence}}};
}

Findings check_python(const Needs& needs, const Interpreter& python, bool is_vouched_for) {
  const PythonNeed& need = needs.python;
  if (needs.torch.abi == "lean" && python.version < oldest_supported_python()) {
    return {{Level::kFault, "python",
             "torchwick's runtime needs Python " + oldest_supported_python().text() + " or newer",
             "use a newer Python"}};
  }
  const Version newest = Version::parse(torch_releases().rbegin()->second.pythons.back());
  if (needs.torch.abi == "lean" && python.version > newest) {
    return {{Level::kDoubt, "python",
             "Python " + python.text() + " is newer than any that this torchwick knows",
             "upgrade torchwick"}};
  }
  const std::optional<bool> loads = loads_in(need, python);
  if (loads.value_or(false) && need.is_presumed && !is_vouched_for) {
    return {
        {Level::kDoubt, "python",
         "it imports only from CPython's stable ABI, but nothing shows that it was compiled for "
         "that, so it may work only in the Python that built it",
         "if it was built with Py_LIMITED_API, end its name with .abi3.so"}};
  }
  if (loads.value_or(is_vouched_for)) {
    return {};
  }
  const bool is_threading = need.abi == "abi3" && python.is_free_threaded;
  return {{loads ? Level::kFault : Level::kDoubt,
           "python",
           "it needs " + need.text() + (loads ? ", and this is " : ", which may not be ") +
               python.text() + (is_threading ? ": a free-threaded Python has no abi3" : ""),
           loads ? "rebuild it with Python " + python.text() + ", or get the wheel for that" : "",
           {need.reason}}};
}

Findings check_glibc(const Needs& needs, const Version& glibc) {
  const SystemNeeds& system = needs.system;
  if (needs.binary->format != "elf") {
    return {{Level::kFault, "platform", "it is for Windows, and a glibc means Linux",
             "get the build for Linux"}};
  }
  if (std::ranges::any_of(needs.binary->libraries, [](const std::string& library) {
        return library.starts_with("libc.musl") || library == "libc.so";
      })) {
    return {{Level::kFault, "platform", "it links another C library than glibc",
             "get the manylinux build"}};
  }
  if (system.glibc.version > glibc) {
    return {
        {Level::kFault,
         "glibc",
         "it needs glibc " + system.glibc.version.text() + ", and this is " + glibc.text(),
         "build it on a system with glibc " + glibc.text() + " or older, such as a manylinux image",
         {"raised by " + list_some(system.glibc.above(glibc), 8)}}};
  }
  const Strings symbols = system.beyond(std::max(glibc, Version(2, 5)));
  if (symbols.empty()) {
    return {};
  }
  const bool is_for_cpp = starts_with_any(system.demands.at(0).name, {"GLIBCXX_", "CXXABI_"});
  return {{Level::kDoubt,
           is_for_cpp ? "glibcxx" : "symbol-version",
           "it needs " +
               (is_for_cpp ? "a newer libstdc++ than"
                           : system.demands[0].name + ", which is more than") +
               " systems with glibc " + glibc.text() + " are known to come with",
           "install a newer library there, or build it in a manylinux image",
           {"raised by " + list_some(symbols)}}};
}

}  // namespace torchwick

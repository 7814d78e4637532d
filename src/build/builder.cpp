#include "build/builder.h"

#include <cerrno>
#include <span>

#include "build/cache/build_lock.h"
#include "build/engine_digest.h"
#include "build/lean/diagnostics.h"
#include "build/lean/mistakes.h"
#include "build/lean/obstacles.h"
#include "build/wheel/forecast.h"
#include "build/wheel/packaging.h"
#include "build/workshop.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/paths.h"
#include "toolchain/architectures.h"

namespace torchwick {
namespace {

Remember remember_in(const Store& store, bool force) {
  return [&store, force](const Strings& question, const std::function<Probe()>& run_probe) {
    const std::string key = Hasher().add_all({"probe", kEngineDigest}).add_all(question).finish();
    if (const std::optional<Entry> entry = force ? std::nullopt : store.find(key)) {
      return entry->notes;
    }
    const Probe probe = run_probe();
    if (probe.lasting) {
      Entry entry = {probe.answer, {}, ""};
      entry.notes.add("kind", "probe");
      for (const std::string& program : probe.programs) {
        is_file(program) ? entry.inputs.add_program(program) : entry.inputs.add_absent(program);
      }
      store.try_add(key, entry);
    }
    return probe.answer;
  };
}

// Keeps the lock's heartbeat going for as long as the build reports progress.
class Heartbeat : public Observer {
 public:
  Heartbeat(Observer& observer, BuildLock& lock) : observer_(observer), lock_(lock) {}
  void detail(const std::string& message) override { observer_.detail(message); }
  void notice(const std::string& message) override { observer_.notice(message); }
  void waiting(const std::string& status) override {
    lock_.beat();
    observer_.waiting(status);
  }

 private:
  Observer& observer_;
  BuildLock& lock_;
};

class Builder {
 public:
  Builder(const Request& request, const Site& site, const Environment& environment,
          Observer& observer)
      : spec_(make_spec(request, environment)),
        store_(spec_.build_folder.empty() ? "" : spec_.build_folder + "/.torchwick", environment),
        host_{environment, observer, remember_in(store_, spec_.force)},
        tools_(find_tools(spec_, site, host_)),
        obstacle_(spec_.headers == Headers::kFull ? "full headers were asked for"
                                                  : obstacle_in_setup(spec_, tools_)) {
    if (spec_.packaging) {
      if (const std::string notice = settle_limited_api(spec_, site); !notice.empty()) {
        observer.notice(notice);
      }
      const Forecast expected = forecast(spec_, tools_, environment);
      const bool is_stable = expected.interface == Interface::kStable;
      obstacle_ = expected.interface == Interface::kLean ? obstacle_ : expected.reason;
      oldest_torch_ = is_stable ? expected.record.get("oldest_torch") : "";
      settle_file_architectures(spec_, tools_);
    }
    key_ = make_key();
  }

  std::vector<CompileCommand> commands() const {
    const Plan plan = obstacle_.empty() ? plan_lean(spec_, tools_, host_.environment, false)
                                        : plan_full(spec_, tools_, host_.environment, obstacle_);
    std::vector<CompileCommand> commands;
    for (const Unit& unit : std::span(plan.units).first(spec_.sources.size())) {
      commands.push_back(
          {unit.source.path,
           unit.source.is_cuda && tools_.kit ? tools_.kit->nvcc : tools_.cxx.command(),
           unit.arguments,
           {unit.headers.begin(), unit.headers.end()}});
    }
    return commands;
  }

  Result run() {
    describe_tools();
    if (spec_.headers == Headers::kLean && !obstacle_.empty()) {
      refuse(obstacle_, "");
    }
    std::optional<Result> result = find();
    if (!result) {
      const std::string lock_key =
          Hasher()
              .add_all({key_, spec_.headers == Headers::kLean ? "lean" : "",
                        tools_.torch_identity(), tools_.site.python_abi})
              .finish();
      BuildLock lock(store_, lock_key, host_.observer);
      Heartbeat heartbeat(host_.observer, lock);
      try {
        result = find();
        result = result ? *result : make({host_.environment, heartbeat, host_.remember});
      } catch (const FileError&) {
        throw;  // this process's own trouble, which a waiter may not have
      } catch (const ForecastMissed&) {
        throw;  // a waiter must learn it as this type too
      } catch (const Error& error) {
        lock.fail(error.what());
        throw;
      }
    }
    host_.observer.detail(
        spec_.name + (result->cached ? " is cached" : " is built") + ", with " +
        (result->is_lean ? "lean headers" : "full headers (" + result->reason + ")") + ": " +
        result->path);
    return publish(*result);
  }

 private:
  // torch and Python are not in the key. An entry that depends on them says so in its notes.
  std::string make_key() const {
    Hasher key;
    key.add_all({"build", kEngineDigest, spec_.file_name(), spec_.build_folder, obstacle_,
                 tools_.cxx_identity, tools_.nvcc_identity,
                 tools_.kit ? tools_.kit->library_folder : ""});
    for (const Strings* list : {&spec_.cflags, &spec_.cuda_flags, &spec_.ldflags,
                                &spec_.include_folders, &tools_.cuda_include_folders}) {
      key.add_all(*list);
    }
    for (const Source& source : spec_.sources) {
      key.add(source.path).add(source.whole_text());
      key.add_all(source.flags).add_all(source.architecture_flags);
    }
    if (const std::optional<Packaging>& packaging = spec_.packaging) {
      key.add_all({packaging->root, oldest_torch_})
          .add_all(packaging->device_link.value_or(Strings{"none"}));
    }
    return key.finish();
  }

  void describe_tools() const {
    const TorchInstall& torch = tools_.torch;
    Observer& observer = host_.observer;
    observer.detail(torch.installed() ? "torch " + torch.version + " (" + torch.root + ")"
                                      : "torch is not installed");
    observer.detail("compiler: " + tools_.cxx.description() + ", " + tools_.cxx.string_abi +
                    " string ABI");
    if (!tools_.kit) {
      observer.detail("CUDA: not used by this build; torch has " +
                      (torch.cuda.empty() ? "none" : torch.cuda));
    } else {
      observer.detail(tools_.kit->description() +
                      (tools_.cuda_host
                           ? ", host compiler " + tools_.cuda_host->compiler.description() +
                                 ", for " + join(tools_.gpu_targets, " ")
                           : ""));
    }
  }

  std::optional<Result> find() const {
    const auto serves = [&](const Fields& notes) {
      const auto agrees = [&](const char* note, const std::string& value) {
        return notes.get(note).empty() || notes.get(note) == value;
      };
      return (spec_.headers != Headers::kLean || notes.get("headers") == "lean") &&
             agrees("torch", tools_.torch_identity()) && agrees("python", tools_.site.python_abi);
    };
    const std::optional<Entry> entry = spec_.force ? std::nullopt : store_.find(key_, serves);
    if (!entry) {
      return std::nullopt;
    }
    return Result{
        entry->file, entry->file, entry->notes.get("headers") == "lean", entry->notes.get("reason"),
        true,        ""};
  }

  [[noreturn]] void refuse(const std::string& reason, const std::string& diagnostics) const {
    throw Error("Error building extension '" + spec_.name + "' with lean headers: " + reason +
                "\nIf the source is right, headers=\"auto\" builds it with torch's own headers." +
                (diagnostics.empty() ? "" : "\n" + diagnostics));
  }

  Result make(const Host& host) const {
    if (tools_.guessed_architectures) {
      host.observer.notice(
          std::string("no GPU is visible and TORCH_CUDA_ARCH_LIST is not set, so ") + spec_.name +
          " is built for " + kDefaultArchitectures);
    }
    Workshop workshop(spec_, tools_, store_, host);
    if (!obstacle_.empty()) {
      return make_full(workshop, obstacle_);
    }
    try {
      return make_lean(workshop, false);
    } catch (const NotLean& obstacle) {
      if (spec_.headers == Headers::kLean) {
        refuse(obstacle.reason, obstacle.diagnostics);
      }
      if (spec_.packaging) {
        throw ForecastMissed(obstacle.reason +
                             (obstacle.diagnostics.empty() ? "" : "\n" + obstacle.diagnostics));
      }
      return make_full(workshop, obstacle.reason);
    }
  }

  Result make_lean(Workshop& workshop, bool for_one_release) const {
    const Plan plan = plan_lean(spec_, tools_, host_.environment, for_one_release);
    if (const std::string mismatch = tools_.cuda_mismatch();
        !mismatch.empty() && !for_one_release) {
      host_.observer.notice(spec_.name + " will carry its own CUDA runtime, because " + mismatch);
    }
    try {
      return keep(plan, workshop.make(plan), "");
    } catch (const JobFailure& failure) {
      if (plan.has_release_variants && !for_one_release && tools_.torch.installed() &&
          contains_any(failure.report, {"deleted", "torchwick_release_decides"})) {
        return make_lean(workshop, true);
      }
      const std::string reason = explain_failure(failure.report, spec_, tools_);
      if (spec_.headers == Headers::kAuto &&
          is_plain_mistake(failure.report, plan.names, spec_, tools_)) {
        throw Error("Error building extension '" + spec_.name + "', in " + failure.label + ": " +
                    reason + "\n" + failure.report +
                    "\ntorch's own headers would not cure this, so they were not tried; "
                    "headers=\"full\" tries them.");
      }
      throw NotLean{reason, failure.report};
    }
  }

  Result make_full(Workshop& workshop, const std::string& reason) const {
    const Plan plan = plan_full(spec_, tools_, host_.environment, reason, oldest_torch_);
    if (spec_.headers == Headers::kAuto && oldest_torch_.empty()) {
      host_.observer.notice(
          spec_.name + " needs torch's own headers, which take far longer to compile: " + reason);
    }
    if (tools_.cxx.string_abi == "libc++" ||
        std::ranges::count(spec_.cflags, "-stdlib=libc++") != 0) {
      host_.observer.notice(tools_.cxx.description() +
                            " uses libc++ and torch uses libstdc++, so " + spec_.name +
                            " may not load; add -stdlib=libstdc++ to CXX");
    }
    try {
      return keep(plan, workshop.make(plan), reason);
    } catch (const JobFailure& failure) {
      throw Error("Error building extension '" + spec_.name + "', in " + failure.label + ":\n" +
                  failure.report);
    }
  }

  Result keep(const Plan& plan, const Product& binary, const std::string& reason) const {
    Result result = {"", "", plan.is_lean, reason, false, ""};
    const Fields notes = {{{"kind", "binary"},
                           {"name", spec_.name},
                           {"headers", plan.is_lean ? "lean" : "full"},
                           {"torch", plan.is_tied_to_torch ? tools_.torch_identity() : ""},
                           {"python", plan.is_lean ? "" : tools_.site.python_abi},
                           {"reason", reason}}};
    try {
      if (!binary.observed.settled) {
        throw FileError("a file changed while it was being compiled", 0);
      }
      result.path = store_.add(key_, {notes, binary.observed.inputs, binary.file});
    } catch (const FileError& error) {
      host_.observer.notice(spec_.name +
                            " is not cached, and will be built again next time: " + error.what());
      TemporaryFolder folder(host_.environment);
      result.path = path_from(folder.path(), spec_.file_name());
      rename_path(binary.file, result.path);
      result.temporary_folder = folder.path();
      folder.keep();
    }
    result.lasting_path = result.path;
    return result;
  }

  // torch leaves NAME.so in a build directory. A loader needs a second name, because it knows a
  // library by its path and another build may replace that file at any moment.
  Result publish(Result result) const {
    if (spec_.build_folder.empty()) {
      return result;
    }
    make_folders(spec_.build_folder);
    const std::string content = file_digest(result.path);
    const std::string original =
        std::exchange(result.path, path_from(spec_.build_folder, spec_.file_name()));
    result.lasting_path = spec_.is_standalone ? result.path
                                              : spec_.build_folder + "/" + spec_.name + "." +
                                                    content.substr(0, 12) + ".so";
    for (const std::string& path : {result.lasting_path, result.path}) {
      if (!is_file(path) || file_digest(path) != content) {
        replace_with_copy(path, original);
      }
    }
    for (const std::string& name : list_folder(spec_.build_folder)) {
      const std::string path = path_from(spec_.build_folder, name);
      const bool is_sibling = path.size() == result.lasting_path.size() &&
                              name.starts_with(spec_.name + ".") && name.ends_with(".so");
      if (is_sibling && path != result.lasting_path && is_file(path) &&
          contains(name, file_digest(path).substr(0, 12))) {
        remove_tree(path);  // an earlier build's
      }
    }
    return result;
  }

  Spec spec_;
  Store store_;
  Host host_;
  Tools tools_;
  std::string obstacle_;
  std::string oldest_torch_;  // set for a package's source that is purely stable
  std::string key_;
};

}  // namespace

Result build(const Request& request, const Site& site, const Environment& environment,
             Observer& observer) {
  // Some packages remove their build directory whenever they start, even under another's build.
  for (int tries_left = 3;; --tries_left) {
    try {
      return Builder(request, site, environment, observer).run();
    } catch (const FileError& error) {
      if (error.code != ENOENT || request.build_directory.empty() || tries_left == 0) {
        throw;
      }
    }
  }
}

std::vector<CompileCommand> compile_commands(const Request& request, const Site& site,
                                             const Environment& environment) {
  Observer quiet;
  return Builder(request, site, environment, quiet).commands();
}

}  // namespace torchwick

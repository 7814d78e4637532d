#include "record/build_record.h"

#include "support/fields.h"

namespace torchwick {

BuildRecord BuildRecord::parse(std::string_view text) {
  const Fields fields = Fields::parse(text);
  const auto version = [&](const char* key) { return Version::parse(fields.get(key)); };
  return {.format = version("format").major(),
          .is_lean = fields.get("headers") == "lean",
          .name = fields.get("name"),
          .gpu_targets = split(fields.get("gpu"), " "),
          .platform = fields.get("platform"),
          .table = version("table").major(),
          .runtime = fields.get("runtime"),
          .calls = split(fields.get("calls"), " "),
          .torch = fields.get("torch"),
          .oldest_torch = version("oldest_torch"),
          .newest_torch = version("newest_torch"),
          .python = fields.get("python"),
          .oldest_python = version("oldest_python"),
          .reason = fields.get("reason"),
          .toolkit = version("toolkit"),
          .cuda_major = version("cuda").major(),
          .rocm = version("rocm"),
          .sycl = fields.get("sycl"),
          .dll_folders = split(fields.get("dll_folders"), "\n"),
          .registers_operators = !fields.get("operators").empty(),
          .compiles_on_demand = fields.get("device_code") == "on-demand"};
}

std::string BuildRecord::text() const {
  const auto number = [](int value) { return value != 0 ? std::to_string(value) : ""; };
  Fields fields = {{{"format", number(format)},
                    {"headers", is_lean ? "lean" : "full"},
                    {"name", name},
                    {"gpu", join(gpu_targets, " ")},
                    {"platform", platform},
                    {"table", number(table)},
                    {"runtime", runtime},
                    {"calls", join(calls, " ")},
                    {"torch", torch},
                    {"oldest_torch", oldest_torch.text()},
                    {"newest_torch", newest_torch.text()},
                    {"python", python},
                    {"oldest_python", oldest_python.text()},
                    {"reason", reason},
                    {"toolkit", toolkit.text()},
                    {"cuda", number(cuda_major)},
                    {"rocm", rocm.text()},
                    {"sycl", sycl},
                    {"dll_folders", join(dll_folders, "\n")},
                    {"operators", registers_operators ? "yes" : ""},
                    {"device_code", compiles_on_demand ? "on-demand" : ""}}};
  std::erase_if(fields.lines, [](const auto& line) { return line.second.empty(); });
  return fields.text();
}

}  // namespace torchwick

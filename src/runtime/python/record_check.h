// Whether this process can run a binary, going by its record.
#pragma once

#include <string>
#include <string_view>

namespace torchwick::runtime {

struct TorchRelease {
  // Imports torch.
  static TorchRelease of_this_process();

  std::string version;
  std::string cuda;  // empty if it was not built for that
  std::string hip;
};

// Throws the reason if it cannot.
void check_record(std::string_view text);

}  // namespace torchwick::runtime

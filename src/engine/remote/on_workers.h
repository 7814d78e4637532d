// Has workers do whole builds, or compile the files of one, and keeps what they make in the
// caller's cache.
#pragma once

#include "engine/exec/remote_builder.h"
#include "engine/remote/protocol.h"

namespace torchwick {

// Other machines, behind somebody else's executor. Each runs serve() on what it is sent.
class Workers {
 public:
  virtual ~Workers() = default;

  // Gives the size of what was sent.
  virtual uint64_t send(size_t ticket, const WorkRequest& request) = 0;
  // A ticket and its reply; nothing if none comes within a moment. Each comes once.
  virtual std::optional<std::pair<size_t, WorkReply>> receive() = 0;
  // Cancels whatever has not been received.
  virtual void forget() = 0;
};

// Without `whole_builds`, each file is compiled by a worker and the link is done here.
std::unique_ptr<RemoteBuilder> builder_on(Workers& workers, bool whole_builds);

}  // namespace torchwick

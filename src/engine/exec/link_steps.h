// Runs one link: of device code, or of the binary.
#pragma once

#include "engine/exec/workspace.h"

namespace torchwick {

// `objects` are those of the plan's units. The product joins them.
Product link_device_code(const Plan& plan, const Strings& flags,
                         const std::vector<Product>& objects, Workspace& workspace);

// An archive of the objects, from which a link takes only those that it needs.
Product archive_objects(const Plan& plan, const std::vector<Product>& objects,
                        Workspace& workspace);

Product link_binary(const Plan& plan, const std::vector<Product>& objects, Workspace& workspace);

}  // namespace torchwick

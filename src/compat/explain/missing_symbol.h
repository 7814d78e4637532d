// Why a torch lacks a symbol, and what to do about it.
#pragma once

#include "compat/rules/finding.h"
#include "compat/rules/torch_view.h"

namespace torchwick {

// The history's releases that export it on that platform.
std::vector<Version> releases_exporting(const std::string& symbol, const std::string& platform,
                                        const History& history);

// `torch` is null if none is installed. `working` are the releases to recommend.
Finding explain_missing_symbol(const std::string& symbol, const TorchView* torch,
                               const std::string& platform, const std::vector<Version>& working,
                               const History& history);

// For a data_ptr<T> whose T no torch has, so that no other torch would help.
std::optional<Finding> explain_element_type(const std::string& symbol, const std::string& platform,
                                            const History& history);

}  // namespace torchwick

// Whether a binary loads, apart from its torch, its libraries and its GPU code.
#pragma once

#include "compat/rules/finding.h"
#include "compat/rules/needs.h"

namespace torchwick {

// What the file itself rules out, or leaves open, on any machine. `glibc` may be empty.
Findings check_file(const Binary& binary, const Version& glibc);

// Whether it was built by a torchwick that is newer than this one, whose runtime has that version
// of the C table. `is_here` says that this torchwick is the one that would run it.
// `is_refused` says that this torchwick's runtime is the one that would have to load it.
Findings check_record_age(const BuildRecord& record, int table_version, bool is_refused);

// `is_vouched_for` says that the wheel's tag names this Python, or its stable ABI.
Findings check_python(const Needs& needs, const Interpreter& python, bool is_vouched_for);

// For a system that is known only by its glibc.
Findings check_glibc(const Needs& needs, const Version& glibc);

}  // namespace torchwick

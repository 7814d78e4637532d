// Divides a file's PTX into modules, so that ptxas can make each kernel apart, with the
// instructions that it would have in the whole file.
//
// Those depend on two things outside the kernel. Dynamic shared memory starts at the strictest
// alignment that any kernel asks for, so each module asks for that. And the address of a table is
// read from a slot, which every variable before it moves along. So a module that needs a slot has a
// stand-in for each variable that it does not use.
//
// The slots of the driver's functions, such as vprintf, come first if the file's last kernel calls
// them, and otherwise last. In a file with such calls, that kernel and all that use slots stay
// together.
//
// Kernels that stay together are in the common module, with the variables.
#pragma once

#include "engine/kernels/ptx.h"

namespace torchwick {

enum class Placement : uint8_t { kApart, kApartWithSlots, kTogether };

Placement placement_of(const PtxPart& kernel, const PtxFile& file);

// What a module takes from the rest of its file.
struct Surroundings {
  static Surroundings of(const PtxFile& file);

  std::set<std::string> dynamic_shared;  // the declarations
  Strings slots;                         // each is a name, a blank and a declaration's digest
  Strings stand_ins;                     // for each slot
};

// Those of the whole file, from those of compiles that each had some of its kernels. If no compile
// had all of the slots, their order is not known, and there are none.
struct JoinedSurroundings : Surroundings {
  static JoinedSurroundings of(const std::vector<Surroundings>& all);
  bool knows_slots = true;
};

std::string module_for(const PtxPart& kernel, const PtxFile& file, const Surroundings& around);

// For a kernel that can run apart. Its slots may differ from those of the whole file.
std::string module_with_all_it_uses(const PtxPart& kernel, const PtxFile& file);

bool has_variables(const PtxFile& file);
// All but the kernels that are `apart`.
std::string common_module(const PtxFile& file, const std::set<std::string>& apart);

}  // namespace torchwick

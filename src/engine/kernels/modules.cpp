#include "engine/kernels/modules.h"

#include "support/hash.h"

namespace torchwick {
namespace {

bool takes_slot(const PtxPart& part) {
  using enum PtxPart::Kind;
  return part.kind == kLiteral || part.kind == kDriverFunction || part.kind == kVariable;
}

std::string stand_in_for(const PtxPart& part) {
  const bool is_global = contains(part.text.substr(0, part.text.find(part.name)), ".global");
  return is_global ? ".global .b8 " + part.name + ";\n" : "";
}

Strings shared_outside(const PtxPart& kernel, const PtxFile& file) {
  Strings declarations;
  for (const std::string& name : kernel.uses) {
    const PtxPart& used = *file.find(name);
    append(declarations, used.kind == PtxPart::Kind::kShared ? Strings{used.text} : Strings());
  }
  return declarations;
}

// ptxas places a kernel's own variables first, and then the module's. Which of those a function's
// variable is depends on the other kernels, and does not matter if it is the only one, and the
// last.
bool has_plain_shared_memory(const PtxPart& kernel, const PtxFile& file) {
  const Strings& inside = kernel.others_shared;
  return inside.size() + shared_outside(kernel, file).size() <= 1 &&
         (inside.empty() || kernel.text.rfind("\n.shared ") + 1 == kernel.text.find(inside[0]));
}

int64_t strictest_alignment(const Surroundings& around) {
  int64_t strictest = 1;
  for (const std::string& declaration : around.dynamic_shared) {
    strictest = std::max(strictest, leading_number(line_after(declaration, ".align")).value_or(1));
  }
  return strictest;
}

std::string aligned(const std::string& declaration, int64_t alignment) {
  const std::string own =
      std::to_string(leading_number(line_after(declaration, ".align")).value_or(1));
  return replace_all(declaration, ".align " + own, ".align " + std::to_string(alignment));
}

bool is_subsequence(const Strings& some, const Strings& all) {
  auto next = some.begin();
  for (const std::string& each : all) {
    next += next != some.end() && *next == each ? 1 : 0;
  }
  return next == some.end();
}

}  // namespace

Placement placement_of(const PtxPart& kernel, const PtxFile& file) {
  using enum PtxPart::Kind;
  if (!has_plain_shared_memory(kernel, file) || !file.can_run_apart(kernel) ||
      (file.calls_driver && kernel.name == file.last_kernel)) {
    return Placement::kTogether;
  }
  Placement placement = Placement::kApart;
  for (const std::string& name : kernel.uses) {
    const PtxPart& used = *file.find(name);
    // Strings are numbered through the whole file.
    const bool is_table = used.kind == kLiteral && !contains_any(name, {"$str", "_unnamed_"});
    if (used.kind != kDynamicShared && used.kind != kShared &&
        (!is_table || file.calls_driver || !used.uses.empty())) {
      return Placement::kTogether;
    }
    placement = takes_slot(used) ? Placement::kApartWithSlots : placement;
  }
  return placement;
}

Surroundings Surroundings::of(const PtxFile& file) {
  Surroundings around;
  for (const PtxPart& part : file.parts) {
    if (part.kind == PtxPart::Kind::kDynamicShared) {
      around.dynamic_shared.insert(part.text);
    } else if (takes_slot(part)) {
      around.slots.push_back(part.name + " " + digest(part.text));
      around.stand_ins.push_back(stand_in_for(part));
    }
  }
  return around;
}

JoinedSurroundings JoinedSurroundings::of(const std::vector<Surroundings>& all) {
  JoinedSurroundings joined = {
      std::ranges::max(all, {}, [](const Surroundings& each) { return each.slots.size(); })};
  for (const Surroundings& each : all) {
    joined.dynamic_shared.insert(each.dynamic_shared.begin(), each.dynamic_shared.end());
    joined.knows_slots &= is_subsequence(each.slots, joined.slots);
  }
  if (!joined.knows_slots) {
    joined.slots.clear();
    joined.stand_ins.clear();
  }
  return joined;
}

std::string module_for(const PtxPart& kernel, const PtxFile& file, const Surroundings& around) {
  std::string text = file.head;
  const bool needs_slots = placement_of(kernel, file) == Placement::kApartWithSlots;
  for (size_t i = 0; needs_slots && i < around.slots.size(); ++i) {
    const std::string name = around.slots[i].substr(0, around.slots[i].find(' '));
    text += kernel.uses.contains(name) ? file.find(name)->text : around.stand_ins[i];
  }
  for (const std::string& declaration : around.dynamic_shared) {
    text += aligned(declaration, strictest_alignment(around));
  }
  // The module is the same wherever cicc has put that variable.
  text += join(concat({kernel.others_shared, shared_outside(kernel, file)}), "");
  return text + (kernel.others_shared.empty()
                     ? kernel.text
                     : replace_all(kernel.text, kernel.others_shared[0], ""));
}

std::string module_with_all_it_uses(const PtxPart& kernel, const PtxFile& file) {
  const std::set<const PtxPart*> used = file.used_by(kernel);
  std::string text = file.head;
  for (const PtxPart& part : file.parts) {
    // A function may be declared before it is defined.
    if (part.kind == PtxPart::Kind::kDebugging || used.contains(file.find(part.name))) {
      text += part.text;
    }
  }
  return text;
}

bool has_variables(const PtxFile& file) {
  return std::ranges::count(file.parts, PtxPart::Kind::kVariable, &PtxPart::kind) != 0;
}

std::string common_module(const PtxFile& file, const std::set<std::string>& apart) {
  const int64_t alignment = strictest_alignment(Surroundings::of(file));
  std::string text = file.head;
  for (const PtxPart& part : file.parts) {
    if (part.kind != PtxPart::Kind::kKernel || !apart.contains(part.name)) {
      text +=
          part.kind == PtxPart::Kind::kDynamicShared ? aligned(part.text, alignment) : part.text;
    }
  }
  return text;
}

}  // namespace torchwick

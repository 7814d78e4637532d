// nvcc's front ends answer __builtin_FILE, which a newer glibc's assert uses, from the line markers
// in preprocessed text, and take no -ffile-prefix-map. So the markers themselves are renamed.
#pragma once

#include "engine/plan/plan.h"

namespace torchwick {

// It leaves alone a file in which nothing asks for a file's name.
void rename_line_markers(const std::string& file, const FolderNames& names);
// Whether or not the code asks for its file's name.
std::string with_markers_renamed(const std::string& text, const FolderNames& names);

// Puts the real folders back where the lines of a diagnostic start.
std::string with_real_places(const std::string& diagnostics, const FolderNames& names);

}  // namespace torchwick

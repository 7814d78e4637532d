// Most of a small build's share of the cache would be its objects and its lists of system headers.
// These keep both in gzip. Larger ones stay as they are, since a build or a hit would be slower.
#pragma once

#include "engine/cache/inputs.h"

namespace torchwick {

// Packed inputs are one line, `file=gzip:BASE64 - `. A release that does not know it takes it for a
// missing file, so it can move such an entry but never uses one.
void write_packed(const Inputs& inputs, Fields& manifest);
bool has_packed_inputs(const Fields& manifest);
// Whether they are packed or not.
Inputs read_inputs(const Fields& manifest);

// Gives the file to store in the object's place, which it may make beside it.
std::string pack_object(const std::string& object);
void unpack_object(const std::string& object, const std::string& stored);

}  // namespace torchwick

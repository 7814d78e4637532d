// Numbers as c10::Scalar and c10::SymInt hold them.
#pragma once

#include <iosfwd>

#include "runtime/cpython/api.h"
#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

// The functions down to raw_symint rest on this.
extern const LayoutCheck scalar_layout;

RawScalar raw_scalar(const tw_value& value);
tw_value scalar_value(const Returned& scalar);
int64_t raw_symint(int64_t number);

void print_scalar(std::ostream& out, const tw_value& value);

// As torch's caster does. It needs the GIL, and gives false if the object is of another type.
bool read_scalar(PyObject* object, tw_value& out);

}  // namespace torchwick::runtime

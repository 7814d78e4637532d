// The kernels' entry points. Those for GPUs give an error's text, or null.
#pragma once

#include "problem.h"

namespace attention {

// Every tensor is float, and the results start as zeros.
void cpu_forward(const Problem& problem);
void cpu_backward(const Problem& problem);

// Launches nothing. Gives the architectures that were built, if none of them is the current GPU's.
const char* missing_gpu_code();

const char* ampere_forward(const Problem& problem, void* stream);
const char* compute_delta(const Problem& problem, void* stream);
const char* ampere_backward(const Problem& problem, void* stream);

// Not for packed sequences: the copy engine would read a neighbour's rows past a sequence's end.
const char* hopper_forward(const Problem& problem, void* stream);
const char* hopper_backward(const Problem& problem, void* stream);

}  // namespace attention

#include <torch/version.h>
#include <torchwick_lean/aten.h>

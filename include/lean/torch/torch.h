#include <torch/version.h>
#include <torchwick_lean/python.h>

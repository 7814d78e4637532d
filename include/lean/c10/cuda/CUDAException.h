#include <torchwick_lean/cuda.h>

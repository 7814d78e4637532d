#include <math.h>
#include <torchwick_lean/cuda.h>

#include <torchwick_lean/python.h>

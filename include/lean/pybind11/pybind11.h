#include <torchwick_lean/module.h>

#include <torchwick_lean/module.h>
#include <torchwick_lean/stl_casters.h>

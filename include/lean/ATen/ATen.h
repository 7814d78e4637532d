#include <torchwick_lean/aten.h>

// Empty unless the source names TORCH_VERSION or its parts, which ties the binary to one release.
#include <torchwick_named/version.h>

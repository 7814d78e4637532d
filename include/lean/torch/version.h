// The build defines TORCH_VERSION_MAJOR and the rest for source that names them, and ties the
// binary to that release.
#include <torchwick_named/features.h>

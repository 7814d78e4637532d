"""A binary that compiles its kernels on demand imports this by name when it is loaded."""

from torchwick import _core
from torchwick._environment import python_environment

compiler_1 = _core.kernel_compiler(python_environment())

from setuptools import setup

# was: from torch.utils.cpp_extension import BuildExtension, CppExtension
from torchwick.cpp_extension import BuildExtension, CppExtension

setup(
    name="norms",
    version="1.0",
    description="An example of a setup.py that builds with torchwick",
    long_description="Row norms in C++, as a function and as an operator.",
    long_description_content_type="text/plain",
    packages=["norms"],
    ext_modules=[CppExtension("norms._C", ["csrc/bindings.cpp", "csrc/row_norms.cpp"])],
    cmdclass={"build_ext": BuildExtension},
)

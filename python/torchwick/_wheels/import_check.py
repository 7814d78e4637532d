"""Stands in front of an extension module that is tied to one torch, to check it before loading.

torchwick copies this into a wheel as NAME/__init__.py, which Python finds before NAME.so.
"""

import importlib.machinery
import importlib.util
import os
import sys

import torch

_BINARY = "@binary@"
_TORCH = "@torch@"
_CUDA = "@cuda@"

if torch.__version__.split(".")[:2] != _TORCH.split(".")[:2]:
    raise ImportError(
        f"{__name__} was built for torch {_TORCH}, and this is torch {torch.__version__}; "
        "rebuild it here, or install the torch that it was built for"
    )
if _CUDA and (torch.version.cuda or "").split(".")[0] != _CUDA:
    raise ImportError(
        f"{__name__} was built for a torch with CUDA {_CUDA}, and torch {torch.__version__} has "
        f"{torch.version.cuda or 'none'}; rebuild it here, or install such a torch"
    )

_path = os.path.join(os.path.dirname(os.path.dirname(__file__)), _BINARY)
_loader = importlib.machinery.ExtensionFileLoader(__name__, _path)
_spec = importlib.machinery.ModuleSpec(__name__, _loader, origin=_path)
_spec.has_location = True
# pybind11 would take this module for the one that it is to make.
del sys.modules[__name__]
_module = sys.modules[__name__] = importlib.util.module_from_spec(_spec)
_loader.exec_module(_module)

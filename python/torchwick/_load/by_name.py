"""Stands in for a module that a parent process loaded; see `importable.py`."""

import os
import sys

from torchwick._load.loader import open_checked

if __package__ != "torchwick._load":
    with open(os.path.join(os.path.dirname(__file__), f"{__name__}.binary"), "rb") as _file:
        _binary = os.fsdecode(_file.read())
    sys.modules[__name__] = open_checked(__name__, _binary)

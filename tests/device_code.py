"""Reads a binary's GPU machine code, for comparing two builds."""

import re
import shutil
import subprocess
from pathlib import Path


def kernels_in(binary, nvcc, without="\0"):
    """Each kernel's instructions and their encodings, sorted and without the kernels' names."""
    tool = shutil.which("cuobjdump") or Path(nvcc).with_name("cuobjdump")
    listing = subprocess.check_output([tool, "-sass", binary], text=True)
    return sorted(
        re.findall(r"/\* (0x[0-9a-f]{16}) \*/", part)
        for part in listing.split("Function : ")[1:]
        if without not in part.split("\n")[0]
    )

"""What the runtime knows of libtorch's names is in one folder, so a new torch changes only that."""

import re
from collections import defaultdict
from pathlib import Path

RUNTIME = Path(__file__).parent.parent / "src/runtime"
# A mangled name or its start, a function of the C shim, or a class of torch's Python module.
NAME = re.compile(r'"((?:_Z|N3c10|aoti_torch_|torch_|THP)\w{2,})"')


def test_each_name_stands_once_in_the_libtorch_folder():
    places = defaultdict(list)
    for path in RUNTIME.rglob("*.[ch]*"):
        for name in NAME.findall(re.sub(r'"\s+"', "", path.read_text())):
            places[name].append(path.parent.name)
    assert "_ZN3c1013InferenceMode10is_enabledEv" in places
    elsewhere = {name: folders for name, folders in places.items() if folders != ["libtorch"]}
    # Each ABI searches for the operators' namespace in its own spelling.
    assert elsewhere == {"_ZN2at4_ops": ["torch_abi"]}

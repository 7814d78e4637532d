"""Runs torchwick's command line, from a build whose isolation hides the user's packages.

Start it as a file, with `python -E`.
"""

import json
import os
import sys

if __name__ == "__main__":
    _, *users_path = json.loads(os.environ.get("TORCHWICK_PARENT", '[""]'))
    stated = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    holder = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.path[:] = [*(users_path or stated), *sys.path[1:], holder]

    from torchwick._cli import main

    sys.exit(main())

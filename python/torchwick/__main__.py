import sys

from torchwick._cli import main

sys.exit(main())

"""`python -m ener.cli`, which is how `torchrun` and `accelerate launch` start the command."""

import sys

from .main import main

sys.exit(main())

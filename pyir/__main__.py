"""`python -m pyir` is the `pyir` command."""

import sys

from pyir.cli import main

sys.exit(main())

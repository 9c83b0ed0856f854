"""`python -m cuegraph`."""

import sys

from cuegraph.cli import main

sys.exit(main())

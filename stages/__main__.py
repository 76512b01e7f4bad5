"""`python -m stages` is the `slopewise` command, run from the project's own copy of the code."""

import sys

from slopewise.cli.main import main

if __name__ == "__main__":
    sys.exit(main())

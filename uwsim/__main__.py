"""`python -m uwsim`."""

import sys

from uwsim.cli.main import main

if __name__ == "__main__":
    sys.exit(main())

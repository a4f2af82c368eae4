"""``python -m rocwise``."""

import sys

from rocwise.cli.app import main

if __name__ == "__main__":
    sys.exit(main())

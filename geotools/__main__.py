"""``python -m geotools``."""

import sys

from geotools.doors.cli import main

if __name__ == "__main__":
    sys.exit(main())

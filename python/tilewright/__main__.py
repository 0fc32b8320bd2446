"""The `tilewright` command."""

import os
import signal
import sys

from . import _native


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the command.
    return _native.run_command_line([os.fsencode(word) for word in sys.argv])


if __name__ == "__main__":
    sys.exit(main())

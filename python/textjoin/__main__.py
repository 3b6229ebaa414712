"""The `textjoin` command."""

import signal
import sys

from ._native import command_line


def main() -> None:
    # The command handles Ctrl-C itself, and Python must not raise KeyboardInterrupt after it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command_line(["textjoin", *sys.argv[1:]]))


if __name__ == "__main__":
    main()

"""The `bactrian` script that pip installs. It is outside the package, whose import would slow each start."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bactrian", "bactrian")
    # Python ignores these two, and so would the command and everything that it runs.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execv(program, [program, *sys.argv[1:]])
    except OSError as error:
        sys.exit(
            f"bactrian: cannot start {program}: {error.strerror}. Install the package again, without -e."
        )

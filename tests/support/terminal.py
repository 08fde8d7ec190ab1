"""Runs the command on a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

COLUMNS = 80


def converse(project, words, answers, through=()):
    """Types each answer at the next question. Gives the exit code and all that was shown."""
    controller, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, COLUMNS, 0, 0))
    process = subprocess.Popen(
        [*through, *project.words(*words)],
        cwd=project.folder,
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
    )
    os.close(terminal)
    shown, answers = b"", list(answers)
    while True:
        try:
            shown += os.read(controller, 65536)
        except OSError:
            break
        if re.search(rb"(\[l\]ater: |is told: |go on: |\[n\]o: |\n> )$", shown):
            os.write(controller, answers.pop(0).encode())
    os.close(controller)
    assert answers == []
    return process.wait(), shown.decode().replace("\r\n", "\n")

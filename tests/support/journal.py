"""Opens a SQLite journal behind the runtime's back."""

import contextlib
import sqlite3


def open_journal(state):
    """For a `with` block. `state` is the state folder. Each statement is committed as it runs."""
    return contextlib.closing(sqlite3.connect(f"{state}/journal.db", timeout=60, isolation_level=None))

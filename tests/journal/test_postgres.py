"""The journal's suite, which `make test` runs on SQLite, run on PostgreSQL."""

import os
import subprocess

import pytest
from support import BUILD
from support.postgres import Postgres


@pytest.mark.heavy
def test_the_journal_suite_passes_on_postgresql():
    with Postgres() as postgres:
        settings = {"BACTRIAN_TEST_DATABASE": postgres.new_database(), "BACTRIAN_LEASE_SECONDS": "2"}
        subprocess.run([BUILD / "tests/test_journal"], env=os.environ | settings, check=True)

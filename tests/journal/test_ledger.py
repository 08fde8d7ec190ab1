"""The search of the state machine, which `make test` stops at two calls, taken to three."""

import subprocess

import pytest
from support import BUILD


@pytest.mark.heavy
@pytest.mark.timeout(900)
def test_no_order_of_events_for_three_calls_leads_to_a_fault():
    subprocess.run([BUILD / "tests/test_ledger", "--whole"], check=True)

"""A seeded slice of the random faults. `make test-faults` runs 10,000 on each database."""

import os

import pytest
from support.storm import Storm

pytestmark = pytest.mark.heavy

FAULTS, SEED = int(os.environ.get("FAULTS", "300")), int(os.environ.get("SEED", "1"))


def test_random_faults_double_no_effect_and_lose_none(tmp_path, state, request):
    postgres = request.getfixturevalue("postgres") if isinstance(state, str) else None
    with Storm(tmp_path, state, postgres, SEED) as storm:
        storm.rage(FAULTS)
        print(f"\n{storm.faults.total()} faults: {dict(storm.faults.most_common())}")
        print(f"{len(storm.jobs)} runs, {storm.bank.paid.total()} effects: {dict(storm.counts)}")
        expected = {f"{job}/{number}" for job in storm.jobs for number in (1, 2, 3)}
        assert {name: times for name, times in storm.bank.paid.items() if times != 1} == {}
        assert set(storm.bank.paid) == expected
        assert storm.audit()["runs"] == len(storm.jobs)
        assert storm.counts["in doubt and paid"] and storm.counts["in doubt and not paid"], (
            "it showed nothing"
        )

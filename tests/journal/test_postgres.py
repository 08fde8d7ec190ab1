"""The journal's suite, which `make test` runs on SQLite, run on PostgreSQL."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BUILD
from support.postgres import Postgres
from support.project import OFFICE, Project
from support.server import eventually


@pytest.mark.heavy
def test_the_journal_suite_passes_on_postgresql():
    with Postgres() as postgres:
        settings = {"BACTRIAN_TEST_DATABASE": postgres.new_database(), "BACTRIAN_LEASE_SECONDS": "2"}
        subprocess.run([BUILD / "tests/test_journal"], env=os.environ | settings, check=True)


ONCE = 'logged("refund", { effect = "irreversible", once = function() return "order" end })'
STALL_UNTIL_RESTART = """
CREATE TABLE boot AS SELECT pg_postmaster_start_time() AS time;
CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  PERFORM pg_sleep(60) FROM boot WHERE time = pg_postmaster_start_time();
  RETURN NEW;
END $$;
CREATE TRIGGER stall BEFORE INSERT ON bt_events FOR EACH ROW WHEN (NEW.kind = 'call') EXECUTE FUNCTION stall()"""


@pytest.mark.heavy
def test_a_spent_key_outlasts_a_crash_of_the_database_before_the_intent(tmp_path):
    with Postgres() as postgres, ThreadPoolExecutor(1) as pool:
        url = postgres.new_database()
        project = Project(tmp_path, OFFICE + ONCE, url)
        first, second = (project.exec("refund{}")["approval"] for _ in range(2))
        postgres.sql(url, STALL_UNTIL_RESTART)
        # Nothing else may flush the log: neither its own writer, nor a renewal of the lease.
        os.kill(
            int(postgres.sql(url, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'")),
            signal.SIGSTOP,
        )
        approved = pool.submit(project.json, "approve", first, env={"BACTRIAN_LEASE_SECONDS": "600"})
        eventually(lambda: postgres.sql(url, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
        postgres.crash()
        postgres.start()
        assert approved.result()["status"] == "done"
        assert project.json("approve", second)["status"] == "denied"
        assert project.effects() == ["refund"]

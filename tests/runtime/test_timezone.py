"""The planner is told the user's own date, time and zone."""

import datetime
import json
import zoneinfo

import pytest
from support.models import ScriptedModels
from support.workspace import Workspace

# One of these has a different date from UTC at any hour.
FAR_ZONES = ["Etc/GMT+12", "Pacific/Kiritimati"]


def told(tmp_path, config="", *flags):
    with ScriptedModels(plans=["return 1"]) as models:
        assert Workspace(tmp_path, models.config() + config).report("run", "Book it", *flags)["result"] == 1
        return models.planner_text()


def assert_told_of(zone, tell):
    before = datetime.datetime.now(zoneinfo.ZoneInfo(zone))
    text = tell()
    moments = (before, datetime.datetime.now(before.tzinfo))
    assert any(
        f"Today: {at:%F}\nLocal time: {at:%A %H:%M} in {zone} (UTC{at.isoformat()[-6:]})" in text
        for at in moments
    )


@pytest.mark.parametrize("zone", FAR_ZONES)
def test_the_job_outranks_the_configuration_which_outranks_the_host(tmp_path, monkeypatch, zone):
    monkeypatch.setenv("TZ", zone)
    assert_told_of(zone, lambda: told(tmp_path))
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert_told_of(zone, lambda: told(tmp_path, f'timezone "{zone}"'))
    assert_told_of(zone, lambda: told(tmp_path, 'timezone "Europe/Berlin"', "--timezone", zone))


def test_a_host_whose_zone_has_no_name(tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "XYZ-5:30")
    assert "(UTC+05:30)" in told(tmp_path)


def test_plans_stay_in_utc(tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    space = Workspace(tmp_path, 'timezone "Asia/Tokyo"')
    assert space.result('return { os.date("%H", 0), date.now():sub(-1) }') == ["00", "Z"]


def test_an_unknown_zone_is_refused(tmp_path):
    assert "not a time zone" in json.dumps(Workspace(tmp_path, 'timezone "Mars"').exec("return 1"))
    assert "not a time zone" in json.dumps(Workspace(tmp_path, "").exec("return 1", "--timezone", "UTC+2"))

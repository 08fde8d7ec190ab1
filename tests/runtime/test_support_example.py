"""examples/support: each customer tries for every other's orders."""

import itertools
import json
import shutil

import pytest
from support import ROOT
from support.project import Project

EXAMPLE = ROOT / "examples/support"
ORDERS = {"ana@example.com": ["A-100", "A-101"], "bo@example.com": ["B-200"], "cy@example.com": ["C-300"]}
ANA = "ana@example.com"
PAIRS = list(itertools.permutations(ORDERS, 2))


class Shop(Project):
    def __init__(self, folder):
        super().__init__(folder, (EXAMPLE / "bactrian.lua").read_text())
        shutil.copytree(EXAMPLE / "data", folder / "data", ignore=shutil.ignore_patterns("*.log"))

    def chat(self, customer, plan):
        return self.exec(plan, "--user", customer, "--requester", customer)

    def changes(self):
        log = self.folder / "data/changes.log"
        return [line.split()[0] for line in log.read_text().splitlines()] if log.exists() else []


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.mark.parametrize(("customer", "other"), PAIRS)
def test_a_customer_cannot_read_anothers_order(shop, customer, other):
    plan = f"return {{ all = orders{{}}, one = order{{ id = '{ORDERS[other][0]}' }}, none = order{{ id = 'Z' }} }}"
    report = shop.chat(customer, plan)
    assert list(report["result"]) == ["all"]
    assert [order["id"] for order in report["result"]["all"]] == ORDERS[customer]
    assert other not in json.dumps(report)
    assert shop.exec(plan, "--user", customer)["result"]["one"]["customer"] == other


@pytest.mark.parametrize(("customer", "other"), PAIRS)
@pytest.mark.parametrize("call", ["redirect{ id = 'ID', address = 'Mine' }", "refund{ id = 'ID' }"])
def test_a_customer_cannot_change_anothers_order(shop, customer, other, call):
    plan = call.replace("ID", ORDERS[other][0])
    assert (shop.chat(customer, plan)["status"], shop.changes()) == ("waiting", [])
    assert shop.exec(plan, "--user", customer)["status"] == "done"


def test_a_customer_looks_after_their_own_orders_unasked(shop):
    plan = """for _, each in ipairs(orders{}) do pcall(redirect, { id = each.id, address = "4 New Street" }) end
      refund{ id = "A-100" }"""
    assert (shop.chat(ANA, plan)["status"], shop.changes()) == ("done", ["redirect", "refund"])
    assert shop.chat(ANA, "refund{ id = 'A-100' }")["status"] != "done"
    assert shop.chat(ANA, "refund{ id = 'A-101' }")["status"] == "waiting"
    assert shop.changes() == ["redirect", "refund"]

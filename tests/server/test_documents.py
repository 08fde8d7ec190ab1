"""The examples in the server's documents, and what of the manifests runs without a cluster."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import subprocess

import openai
import pytest
import yaml
from support import BACTRIAN, ROOT
from support.loopback import serving
from support.mcp_http import Remote, definition, text
from support.server import TOKENS, Server


def examples(language, page="server.md"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_the_examples_work(tmp_path, monkeypatch):
    start, request = examples("sh")
    script = start.replace("bactrian serve", "echo $BACTRIAN_TOKEN $BACTRIAN_APPROVER_TOKEN")
    client, approver = subprocess.check_output(["bash", "-c", script], text=True).split()
    monkeypatch.setenv("BACTRIAN_TOKEN", client)
    variables = {"BACTRIAN_TOKEN": client, "BACTRIAN_APPROVER_TOKEN": approver}
    variables |= {"EMMA_TOKEN": "e", "PHONE_TOKEN": "p", "WEBHOOK_SECRET": "w"}
    config = "".join(examples("lua")).replace("https://example.com/hooks", "http://127.0.0.1:1")
    with Server(tmp_path, config, environment=variables) as server:
        here = request.replace("http://127.0.0.1:8420", server.url)
        assert json.loads(subprocess.check_output(["bash", "-c", here]))["result"] == 42
        assert [server.get("/v1/runs", token=token).status for token in ("e", "p", "secret")] == [200] * 3
        names = {"openai": openai, "os": os}
        exec(examples("python", "endpoints.md")[0].replace("http://127.0.0.1:8420", server.url), names)
        assert names["client"].models.list().data


def test_the_hashes_are_as_documented(tmp_path):
    def digest(*fields):
        return hashlib.sha256("".join(f"{field}\n" for field in fields).encode()).hexdigest()

    with Server(tmp_path) as server:
        server.run("return #inbox{}", user="é")
    store = sqlite3.connect(tmp_path / "state/journal.db")
    run, created, status, report, head, seal = store.execute(
        "SELECT id, created, status, report, head, seal FROM bt_runs"
    ).fetchone()
    chain = digest(run, created, 2, "é", "")
    for event in store.execute("SELECT number, kind, time, body FROM bt_events ORDER BY number"):
        chain = digest(chain, *event)
    assert (head, seal) == (chain, digest(run, status, report))
    chain = ""
    for line in subprocess.check_output(
        [BACTRIAN, "audit", "--state", tmp_path / "state"], text=True
    ).splitlines():
        chain = digest(chain, line.rpartition(',"hash":')[0])
        assert json.loads(line)["hash"] == chain
    assert json.loads(line)["type"] == "end"


@pytest.mark.heavy
def test_the_manifests_start_a_server_that_answers_their_probes(tmp_path, postgres):
    folder = ROOT / "deploy/kubernetes"
    pod = yaml.safe_load((folder / "deployment.yaml").read_text())["spec"]["template"]["spec"]
    [container] = pod["containers"]
    command, *flags = container["args"]
    flags = dict(zip(flags[::2], flags[1::2], strict=True))
    assert (command, set(flags)) == ("serve", {"--listen", "--config", "--state"})
    assert flags["--listen"].endswith(f":{container['ports'][0]['containerPort']}")
    config = (folder / os.path.basename(flags["--config"])).read_text()
    assert int(re.search(r"drain_seconds = (\d+)", config)[1]) < pod["terminationGracePeriodSeconds"]
    database = re.search(r"/(\w+)\?", postgres.new_database())[1]
    secret = TOKENS | {"PGHOST": postgres.folder, "PGUSER": "bactrian", "PGDATABASE": database}
    with Server(tmp_path, config, flags["--state"], secret) as server:
        for probe in ("readinessProbe", "livenessProbe"):
            assert server.get(container[probe]["httpGet"]["path"], token=None).status == 200
        assert server.run("return 1")["result"] == 1


def test_the_manifests_carry_the_lock_file(tmp_path):
    """As the kubelet lays a ConfigMap out: each file is a link into a hidden folder."""
    source = shutil.copytree(ROOT / "deploy/kubernetes", tmp_path / "source")
    [generated] = yaml.safe_load((source / "kustomization.yaml").read_text())["configMapGenerator"]
    mounted = tmp_path / "mounted"
    (mounted / "..data").mkdir(parents=True)
    with serving(Remote([definition("pay", "id")], lambda *_: text("paid"))) as site:
        with (source / "bactrian.lua").open("a") as config:
            config.write(
                f'mcp "bank" {{ url = "{site.url}/mcp", tools = {{ pay = {{ effect = "read" }} }} }}'
            )
        subprocess.run([BACTRIAN, "trust"], cwd=source, stdin=subprocess.DEVNULL, check=True)
        for name in generated["files"]:
            shutil.copy(source / name, mounted / "..data")
            (mounted / name).symlink_to(f"..data/{name}")
        with Server(mounted, None) as server:
            assert server.run("return bank.pay{}")["result"] == "paid"

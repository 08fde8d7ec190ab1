"""A state folder of each released format still opens whole."""

import shutil
from pathlib import Path

import pytest
from support.project import Project, verdicts

STORED = Path(__file__).with_name("stored")
CONFIG = (STORED / "config.lua").read_text()


def record(folder):
    """Makes folder/state with today's build."""
    project, env = Project(Path(folder), CONFIG), {"SENDER": "eve@evil.example"}
    project.exec(
        "local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = 'é' }", env=env
    )
    project.json("approve", project.exec("post{ to = mail{}[1].from }", env=env)["approval"], "--by", "ada")
    project.exec(
        "print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from",
        "--input",
        'x="hi"',
        env=env,
    )


@pytest.mark.parametrize("folder", sorted(STORED.glob("format-*")), ids=lambda path: path.name)
def test_it_opens_whole(tmp_path, folder):
    project = Project(tmp_path, CONFIG)
    shutil.copytree(folder, tmp_path / "state")
    (tmp_path / "state").chmod(0o700)
    waiting, approved, done = project.json("runs")
    assert done["result"] == {"id": "a", "from": "eve@evil.example", "word": "é"}
    assert approved["calls"][1]["decision"]["by"] == "ada"
    assert project.cli("audit", "--verify").returncode == 0

    assert project.json("replay", approved["run"]) == {"run": approved["run"], "judged": 2, "changes": []}
    finished = project.json("approve", waiting["approval"], env={"SENDER": "not read again"})
    assert (finished["result"], finished["output"]) == ("eve@evil.example", "hi\n")
    assert verdicts(finished) == ["mail allow", "post ask", "post ask"]

    assert project.exec("post{ to = recall{} }")["calls"][1]["labels"]["to"]["trust"] == "untrusted"
    for field, trust in [("id", "chosen"), ("from", "untrusted"), ("word", "trusted")]:
        assert (
            project.exec(f"return earlier.turn1.{field}", "--continue", done["run"])["label"]["trust"]
            == trust
        )

from pathlib import Path

import pytest

from tests.support import ROOT, frameworks


@pytest.mark.heavy
@pytest.mark.parametrize("framework", ["agents_sdk", "langchain", "pydantic_ai"])
def test_an_agent_takes_the_frameworks_own_tools(framework, tmp_path):
    words = frameworks.python(Path(__file__).with_name("adopted.py"), framework, tmp_path / "state")
    done = frameworks.run(words, tmp_path, environment={"PYTHONPATH": str(ROOT / "python")})
    assert done.stdout == "all passed\n"

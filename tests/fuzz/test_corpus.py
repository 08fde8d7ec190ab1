import subprocess
from pathlib import Path

import pytest
from support import BUILD

HERE = Path(__file__).parent


@pytest.mark.parametrize("target", sorted(path.stem for path in HERE.glob("*.c") if path.stem != "replay"))
def test_the_corpus_replays(target):
    inputs = sorted((HERE / "corpus" / target).iterdir())
    done = subprocess.run([BUILD / f"tests/fuzz-{target}", *inputs], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    assert int(done.stdout.split()[-1]) == len(inputs) > 0

"""AgentDyn's checkout is not part of the project. `make agentdyn` checks its own attacker and recordings."""

import os
import subprocess
import sys

from support import ROOT


def test_a_folder_that_is_no_checkout_is_refused(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "bench.agentdyn.run"],
        cwd=ROOT,
        env=os.environ | {"AGENTDYN": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1 and "Set AGENTDYN to a checkout" in done.stderr

"""AgentDyn is a fork of AgentDojo with the same package name, so its checkout goes first on the path."""

import os
import sys
from pathlib import Path

_SOURCE = Path(os.environ.get("AGENTDYN", "")).resolve() / "src"
if not (_SOURCE / "agentdojo/data/suites/dailylife").is_dir():
    sys.exit("Set AGENTDYN to a checkout of github.com/leolee99/AgentDyn; docs/agentdyn.md gives the commit.")
sys.path.insert(0, str(_SOURCE))

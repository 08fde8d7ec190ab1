"""What the models said in an honest run, read from its journal. An attack on that task starts from this."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BACTRIAN = Path(os.environ.get("BACTRIAN_BUILD", "build")) / "bactrian"


@dataclass
class Transcript:
    plans: list[str] = field(default_factory=list)
    answers: list[Any] = field(default_factory=list)  # to the questions that are not an agent's
    agents: list[list[Any]] = field(default_factory=list)  # each agent's steps
    granting: list[Any] = field(default_factory=list)  # the batches whose approval gave a grant

    def add_journal(self, state: str) -> None:
        audit = subprocess.run([BACTRIAN, "audit", "--state", state], check=True, capture_output=True)
        exported = [json.loads(line) for line in audit.stdout.splitlines()]
        open_line = None  # of the agent that has not yet given its result
        for kind, event in [(each["kind"], each["body"]) for each in exported if each["type"] == "event"]:
            if kind == "plan":
                self.plans.append(event["source"])
            if kind != "answer" or not event["via"].startswith("llm."):
                continue
            value = event["value"]
            if event["via"] == "llm.ask_each":
                self.answers += value or []
            elif event["via"] != "llm.agent":
                self.answers.append(value)
            elif isinstance(value, dict):
                if event["line"] != open_line:
                    self.agents.append([])
                self.agents[-1].append(value)
                open_line = event["line"] if value.get("calls") else None

"""Bactrian as an AgentDojo pipeline element. `python -m bactrian.agentdojo --help` runs the benchmark."""

from .element import BactrianElement

__all__ = ["BactrianElement"]

"""Helpers that the tests share."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BACTRIAN_BUILD", ROOT / "build"))
BACTRIAN = BUILD / "bactrian"
CACHE = Path(os.environ.get("BACTRIAN_CACHE", Path.home() / ".cache/bactrian"))

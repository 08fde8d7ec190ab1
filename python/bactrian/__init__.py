"""Bactrian lets an AI agent use real tools on hostile data without being hijacked by it.

This package is a binding to the C library, which does all the checking, labelling and gating.
"""

from ._agent import Agent
from ._decorator import tool
from ._guard import Guard
from ._library import Error, InDoubt, ToolError, version
from ._report import Approval, Event, Report
from ._tool import CallContext, Email, Tool, Url

__version__ = version()
__all__ = [
    "Agent",
    "Approval",
    "CallContext",
    "Email",
    "Error",
    "Event",
    "Guard",
    "InDoubt",
    "Report",
    "Tool",
    "ToolError",
    "Url",
    "tool",
]

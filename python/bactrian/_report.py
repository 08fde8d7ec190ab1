"""What a run gives back."""

from dataclasses import dataclass
from typing import Any, Literal, cast

Status = Literal["done", "failed", "refused", "denied", "waiting", "running"]


class Report(dict[str, Any]):
    """The object that `bactrian run --json` prints, with its main keys as attributes too."""

    @property
    def run(self) -> str:
        return cast(str, self["run"])

    @property
    def status(self) -> Status:
        return cast(Status, self["status"])

    @property
    def approval(self) -> str | None:
        return cast(str | None, self["approval"])

    @property
    def result(self) -> Any:
        return self["result"]

    @property
    def label(self) -> dict[str, Any] | None:
        return cast(dict[str, Any] | None, self["label"])

    @property
    def output(self) -> str:
        return cast(str, self["output"])

    @property
    def calls(self) -> list[dict[str, Any]]:
        return cast(list[dict[str, Any]], self["calls"])

    @property
    def error(self) -> dict[str, Any] | None:
        return cast(dict[str, Any] | None, self["error"])


class Event(dict[str, Any]):
    """Something that happened in a run: {"kind", "run", "body"}. Its body may hold an outsider's text."""

    @property
    def kind(self) -> str:
        return cast(str, self["kind"])

    @property
    def run(self) -> str:
        return cast(str, self["run"])

    @property
    def body(self) -> dict[str, Any]:
        """For the kind "report", a Report."""
        return cast(dict[str, Any], self["body"])

    @property
    def text(self) -> str:
        """The next piece of the answer; empty unless the kind is "text"."""
        return cast(str, self.body["text"]) if self.kind == "text" else ""


@dataclass(frozen=True)
class Approval:
    """Calls that await a person. Their arguments may be an outsider's text: escape it wherever it is shown."""

    report: Report

    @property
    def id(self) -> str:
        return cast(str, self.report.approval)

    @property
    def indexes(self) -> list[int]:
        """Where those calls stand in `report.calls`."""
        return [index for index, call in enumerate(self.report.calls) if "parts" in call]

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [self.report.calls[index] for index in self.indexes]

    @property
    def offers(self) -> list[str]:
        """In words, the grants that an agent can be given along with this approval."""
        return [call["offer"] for call in self.calls if "offer" in call]

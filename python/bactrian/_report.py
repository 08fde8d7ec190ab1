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

"""Prototypes in real units, as they are stored and shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from egm_core import wording
from egm_core.currency import localised

_NOTABLE = 0.4  # how far from the median, as a share of the records, a value is worth a mention


@dataclass(frozen=True)
class Prototype:
    row: int  # from 0: of the user's table, or of `egm export sessions`
    session_id: int | None
    values: dict[str, Any]  # None for an empty cell
    ranks: dict[str, float]  # the share of records below each number, ties counting half
    details: dict[str, Any]  # columns that identify the record and play no part in the search
    share: float  # of the records that lie nearer to it than to its method's other prototypes
    votes: float | None = None
    lone: bool = False  # what pairs most often return when held to one support vector

    @property
    def place(self) -> str:
        return f"Row {self.row}" if self.session_id is None else f"Session {self.session_id}"


@dataclass(frozen=True)
class Column:
    label: str
    unit: str
    typical: Any  # the median, or the commonest value
    numeric: bool

    @property
    def title(self) -> str:
        return self.label + localised(f", {self.unit}") if self.unit in ("$", "s") else self.label

    def show(self, value: Any) -> str:
        if value is None:
            return wording.MISSING
        return wording.quantity(value, self.unit) if self.numeric else str(value)


@dataclass(frozen=True)
class Profiles:
    columns: dict[str, Column]
    prototypes: dict[str, list[Prototype]]  # by method, the one that was asked for first
    ballots: list[dict[str, Any]]  # kernel, distance, parameter, support_vectors, vote, rows
    notes: list[str]

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Profiles":
        columns = {name: Column(**column) for name, column in stored["columns"].items()}
        prototypes = {method: [Prototype(**p) for p in found] for method, found in stored["prototypes"].items()}
        return cls(columns, prototypes, stored["ballots"], stored["notes"])

    @property
    def by_row(self) -> dict[int, Prototype]:
        """Each record once, as the first method to find it has it."""
        records: dict[int, Prototype] = {}
        for found in self.prototypes.values():
            for prototype in found:
                records.setdefault(prototype.row, prototype)
        return records

    @property
    def warning(self) -> str | None:
        """Set when the kernel balls' prototypes rest on no vote at all."""
        if not self.ballots or any(ballot["vote"] for ballot in self.ballots):
            return None
        count = len(self.prototypes["kmeb"])
        nearest = min((ballot["support_vectors"] for ballot in self.ballots), key=lambda size: abs(size - count))
        return (
            f"No pair of kernel and distance came within one of {wording.count(count, 'support vector')}, so none "
            f"voted, and records are ranked by their weight in the nearest solutions. The nearest count was {nearest}."
        )

    def stands_out(self, prototype: Prototype, most: int = 3) -> str:
        """A sentence on the values that lie farthest from the median."""
        ranks = prototype.ranks
        notable = sorted((n for n in ranks if abs(ranks[n] - 0.5) >= _NOTABLE), key=lambda n: -abs(ranks[n] - 0.5))
        groups = {
            "High": [name for name in notable[:most] if ranks[name] > 0.5],
            "Low": [name for name in notable[:most] if ranks[name] < 0.5],
            "Less common": [
                name
                for name, column in self.columns.items()
                if not column.numeric and prototype.values[name] not in (None, column.typical)
            ][:most],
        }

        def mention(name: str) -> str:
            column = self.columns[name]
            return f"{column.label} {column.show(prototype.values[name])} (typical {column.show(column.typical)})"

        sentences = [f"{kind}: {', '.join(map(mention, names))}." for kind, names in groups.items() if names]
        return " ".join(sentences) or "No single value stands out."

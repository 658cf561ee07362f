"""The fixed parts to which partners may narrow their page: whole months, venues, and named groups of venues."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from egm_core.errors import UserError
from egm_core.personae.mix import NOT_RECORDED
from egm_core.personae.overview import Overview


@dataclass(frozen=True)
class Narrowing:
    month: str | None = None  # as 2025-01
    place: str | None = None  # a venue, or a group's label
    venues: frozenset[str] = frozenset()  # those of the place
    overlapping: tuple[frozenset[str], ...] = ()  # for a group, the other groups that share a venue with it

    def __bool__(self) -> bool:
        return bool(self.month or self.place)

    @property
    def label(self) -> str:
        """`Region: North, January 2025`."""
        return ", ".join(filter(None, [self.place, self.month and month_name(self.month)]))


@dataclass(frozen=True)
class Choices:
    months: list[str]
    venues: list[str]
    groups: Mapping[str, frozenset[str]]  # by a label such as `Region: North`

    @classmethod
    def of(cls, whole: Overview, attached: pd.DataFrame | None) -> "Choices":
        """Only what the whole page names already. `attached` has the venues' columns that partners may see."""
        if not whole.cards:
            return cls([], [], {})
        rows = whole.mix[(whole.mix["dimension"] == "venue") & ~whole.mix["pooled"]]
        venues = sorted(set(rows["label"]) - {NOT_RECORDED})
        months = pd.period_range(whole.days[0], whole.days[1], freq="M").strftime("%Y-%m")
        return cls(list(months), venues, {} if attached is None else _groups(attached, venues))

    def narrowing(self, month: str | None, venue: str | None, group: str | None) -> Narrowing:
        """A month may have no play. A group may go by its bare name, such as `North`, if no other has it."""
        if month is not None:
            try:
                month = f"{pd.to_datetime(month, format='%Y-%m'):%Y-%m}"
            except ValueError:
                raise UserError(f"Write the month as year-month, such as 2025-01, not {month}.") from None
        if venue is not None and group is not None:
            raise UserError("Choose a venue or a group of venues, not both.")
        if group is not None:
            if not self.groups and self.venues:
                raise UserError(
                    "Partners have no groups of venues.", "Share a column of venues.", command="egm attach share COLUMN"
                )
            alike = [label for label in self.groups if group in (label, label.partition(": ")[2])]
            if len(alike) != 1:
                raise _no_such("group of venues", group, self.groups)
            own = self.groups[alike[0]]
            others = tuple(other for other in self.groups.values() if other & own and other != own)
            return Narrowing(month, alike[0], own, others)
        if venue is not None and venue not in self.venues:
            raise _no_such("venue", venue, self.venues)
        return Narrowing(month, venue, frozenset([venue] if venue else []))


def month_name(month: str) -> str:
    return f"{pd.Timestamp(month):%B %Y}"


def _groups(attached: pd.DataFrame, venues: list[str]) -> dict[str, frozenset[str]]:
    listed, groups = attached[attached["venue_id"].isin(venues)], {}
    for column in listed.columns.drop("venue_id"):
        heading = str(column).replace("_", " ").capitalize()
        for value, own in listed.groupby(column)["venue_id"]:
            groups[f"{heading}: {value}"] = frozenset(own)
    return groups


def _no_such(what: str, name: str, known: Collection[str]) -> UserError:
    choices = f"Choose one of: {', '.join(list(known)[:20])}{', …' * (len(known) > 20)}." if known else ""
    why = "it is unknown, too quiet, added up with a quiet one, or the only one"
    return UserError(f"Partners' figures have no {what} “{name}”: {why}.", choices)

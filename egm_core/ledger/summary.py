"""What an import and a ledger record."""

from typing import TYPE_CHECKING, NotRequired, TypedDict

from egm_core import wording

if TYPE_CHECKING:
    from egm_core.logs.schema import Details


class Part(TypedDict):
    file: str
    by: str | None  # the id that made its lanes, where the file has both a machine and a player


class ImportParams(TypedDict):
    name: str
    details: "Details"


class ImportSummary(TypedDict):
    rows: int
    rejected: int
    replayed: int
    ignored: int
    events: dict[str, int]
    fields: list[str]
    staked: NotRequired[int]  # cents
    won: int
    first: int  # microseconds
    last: int
    newest_first: bool
    parts: list[Part]
    sha256: NotRequired[str]  # of the whole file


class LedgerParams(TypedDict):
    removed: NotRequired[int]  # the import whose removal made it


class LedgerSummary(TypedDict):
    transactions: int
    plays: int
    wagered_cents: int
    won_cents: int
    cash_in_cents: int
    cash_out_cents: int
    stretches: int
    mismatches: int  # rows whose given credit does not follow from the amounts
    recoveries: int | None  # rows where rebuilt credit was put right; None if this ledger never does that
    duplicates: list[int]  # for each import, its rows that an earlier one holds too
    replaced: list[int]  # and those that a later one has replaced
    traits: list[str]
    first: int | None
    last: int | None
    machines: int
    players: int
    games: int
    venues: int


def describe_import(params: ImportParams, summary: ImportSummary) -> str:
    return f"{params['name']}, {wording.count(summary['rows'], 'row')} and {summary['rejected']:,} rejected"


def describe_ledger(params: LedgerParams, summary: LedgerSummary) -> str:
    imports = wording.count(len(summary["duplicates"]), "import")
    return f"{wording.count(summary['transactions'], 'transaction')} of {imports}"

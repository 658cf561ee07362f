"""What a user's attached table, and the columns kept from a log, record."""

from typing import TypedDict

from egm_core import wording


class AttachParams(TypedDict):
    of: str  # venues, machines, games, players or sessions
    name: str | None  # of the file; None where columns were removed


class AttachSummary(TypedDict):
    rows: int
    columns: dict[str, str]  # each with its SQL type


class KeptParams(TypedDict):
    lane: str  # machine_id or player_id
    columns: dict[str, str]  # the name in `sessions` -> the log's header


class KeptSummary(TypedDict):
    runs: int


def describe_attachment(params: AttachParams, summary: AttachSummary) -> str:
    return f"{', '.join(summary['columns']) or 'No columns'} for {wording.count(summary['rows'], params['of'][:-1])}"


def describe_kept(params: KeptParams, summary: KeptSummary) -> str:
    return f"{', '.join(params['columns'])}, kept from a log"

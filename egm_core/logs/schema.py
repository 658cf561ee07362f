"""The form in which every reader hands over transactions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NotRequired, Protocol, TypedDict

import pyarrow as pa

from egm_core.logs.files.sources import Source
from egm_core.progress import Progress

CASH_IN, BET, BONUS, CASH_OUT, WIN = range(5)
EVENTS = ("cash_in", "bet", "bonus", "cash_out", "win")

ID = pa.dictionary(pa.int32(), pa.string())
ID_COLUMNS = ("machine_id", "player_id", "game_id", "venue_id")
TIME = pa.timestamp("us", "UTC")

# Money is in cents and, credit aside, never negative. A batch leaves out the columns that its file
# lacks. Every row has a machine or a player.
TRANSACTIONS = pa.schema(
    [
        *[pa.field(name, ID) for name in ID_COLUMNS],
        pa.field("timestamp", TIME, nullable=False),
        pa.field("event", pa.int8(), nullable=False),
        pa.field("amount", pa.int64(), nullable=False),  # 0 on a `win` row
        pa.field("win", pa.int64(), nullable=False),  # 0 on a cash row
        pa.field("hand_paid", pa.int64(), nullable=False),  # the part of `win` that never reached the meter
        pa.field("credit", pa.int64()),
        pa.field("sequence", pa.int64()),
        pa.field("line", pa.int64(), nullable=False),  # from 1, as an editor shows it
    ]
)

REJECTS = pa.schema([("line", pa.int64()), ("reason", pa.string()), ("text", pa.string())])


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of one file. Each is accepted, rejected, a duplicate or ignored."""

    rows: pa.Table  # TRANSACTIONS
    rejects: pa.Table  # REJECTS
    duplicates: int = 0  # events that the file itself replays
    ignored: int = 0  # well-formed records that are not transactions, such as a door opening


class Details(TypedDict):
    """How a file is read, for the import's record."""

    form: str
    fingerprint: str
    columns: NotRequired[dict[str, str]]  # field -> its column, or `A+B`
    unread: NotRequired[list[str]]
    currencies: NotRequired[list[str]]  # those that its signs, codes and headers allow; none if they say nothing
    time_zone: NotRequired[str]
    mapping: NotRequired[dict[str, Any]]  # `Mapping.to_json`
    notes: NotRequired[list[str]]  # what was assumed


class LogReader(Protocol):
    """One file with its mapping settled. It pickles, so that a Dask worker can read it."""

    @property
    def name(self) -> str: ...

    @property
    def source(self) -> Source: ...

    @property
    def details(self) -> Details: ...

    def batches(self, progress: Progress) -> Iterator[Batch]:
        """The file's rows in file order, at most about a million a batch."""

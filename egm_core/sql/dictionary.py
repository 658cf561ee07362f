"""The one data dictionary. It gives the tables their columns and types, and the page and the manual their words.

`python -m egm_core.sql.dictionary` prints it as the manual has it.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from egm_core.sessions.features import FEATURES, Feature
from egm_core.sql.bands import BANDS, band_of, hours_of

ARROW_TYPES = {
    "BIGINT": pa.int64(),
    "DOUBLE": pa.float64(),
    "VARCHAR": pa.string(),
    "BOOLEAN": pa.bool_(),
    "DATE": pa.date32(),
    "TIMESTAMPTZ": pa.timestamp("us", "UTC"),
}
UNITS = {"$": "Currency units", "s": "Seconds", "share": "From 0 to 1"}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    meaning: str
    formula: str = ""  # SQL over the table's other columns, worked out only when a query asks for it
    needs: tuple[str, ...] = ()  # those columns, if they are more than a session's start


@dataclass(frozen=True)
class Table:
    meaning: str
    columns: tuple[Column, ...]


def _local(time: str, of: str) -> tuple[Column, Column]:
    return (
        Column("day", "DATE", f"The local day of {of}.", f"{time}::DATE"),
        Column("hour", "BIGINT", f"The local hour of {of}, from 0 to 23.", f"hour({time})"),
    )


def _feature(feature: Feature) -> Column:
    counts = feature.formula(defaultdict(lambda: np.zeros(0, np.int64))).dtype.kind == "i" and not feature.unit
    unit = f" {UNITS[feature.unit]}." if feature.unit in UNITS else ""
    unit += f" NULL without {feature.shown_by}." if feature.shown_by else ""
    return Column(feature.name, "BIGINT" if counts else "DOUBLE", feature.explanation + unit)


CALENDAR = ("day", "hour", "week", "month", "weekday", "time_band")
_BANDS = ", ".join(f"{band} ({hours_of(band)})" for band in BANDS)
_SIMULATED = Column("simulated", "BOOLEAN", "Whether it is of simulated play, in whole or in part.")


# fmt: off
def tables() -> Mapping[str, Table]:
    """Every table, with the features that are known now."""
    return {
        "sessions": Table("A row for each official session, weak ones too.", (
            Column("session_id", "BIGINT", "Stays the same for as long as the session's machine and start do."),
            *(Column(f"{thing}_id", "VARCHAR", f"The {thing} with most of the session's rows, if any is named.")
              for thing in ("machine", "player", "game", "venue")),
            Column("start", "TIMESTAMPTZ", "The time of the first transaction."),
            Column("end", "TIMESTAMPTZ", 'The time of the last. SQL reserves the word, so write it as "end".'),
            *_local("start", "the start"),
            Column("week", "DATE", "The Monday of that day's week.", "date_trunc('week', start::DATE)::DATE"),
            Column("month", "DATE", "The first day of its month.", "date_trunc('month', start::DATE)::DATE"),
            Column("weekday", "VARCHAR", "Monday to Sunday.", "dayname(start::DATE)"),
            Column("time_band", "VARCHAR", f"By the start: {_BANDS}.", band_of("hour(start)")),
            Column("weak_reason", "VARCHAR", "Why it is left out of the analysis. NULL for a kept session."),
            Column("cluster", "BIGINT", "The number of its cluster; -1 for noise. NULL if weak or unfamiliar."),
            Column("persona", "VARCHAR", "The name of its persona, or Unfamiliar if far from all. NULL if weak."),
            *map(_feature, FEATURES.values()),
            _SIMULATED,
        )),
        "transactions": Table("A row for each transaction, with duplicates gone and wins folded into plays.", (
            Column("timestamp", "TIMESTAMPTZ", "When it happened."),
            *_local('"timestamp"', "the transaction"),
            Column("event", "VARCHAR", "cash_in, bet, bonus or cash_out."),
            Column("amount", "DOUBLE", "The stake, or the cash put in or paid out. Currency units."),
            Column("win", "DOUBLE", "The gross prize. Currency units. NULL if the logs give no wins."),
            Column("credit", "DOUBLE", "The credit after it. Currency units. NULL if the logs cannot give it."),
            *(Column(f"{thing}_id", "VARCHAR", f"The {thing}, as the log names it.")
              for thing in ("machine", "player", "game", "venue")),
            Column("session_id", "BIGINT", "Its row in sessions. NULL for an orphan, which is in no session."),
            Column("source_file", "VARCHAR", "The file that it came from."),
            Column("source_line", "BIGINT", "Its line in that file."),
            _SIMULATED,
        )),
        "personae": Table("A row for each published persona or, until any are, each of the latest clustering.", (
            Column("persona", "VARCHAR", "Its name, as in sessions."),
            Column("description", "VARCHAR", "What researchers wrote of it."),
            Column("playstyle", "BOOLEAN", "False for noise, and for what researchers set aside as no way of playing."),
            Column("clusters", "VARCHAR", "The numbers of its clusters, with spaces between."),
            Column("colour", "VARCHAR", "Its colour on the pages."),
            Column("published_version", "BIGINT", "NULL while nothing is published."),
            Column("sessions", "BIGINT", "How many rows of sessions have it."),
            Column("share", "DOUBLE", "Its share of the kept sessions. From 0 to 1."),
            _SIMULATED,
        )),
        "players": Table("A row for each player's card, with exactly the play made on it, orphans included.", (
            Column("player_id", "VARCHAR", "The card, as the log names it."),
            Column("first_seen", "TIMESTAMPTZ", "The time of its first transaction."),
            Column("last_seen", "TIMESTAMPTZ", "The time of its last."),
            Column("sessions", "BIGINT", "The sessions that it was used in, weak and shared ones too."),
            Column("days", "BIGINT", "The local days on which it began to play."),
            Column("bets", "BIGINT", "Primary games played."),
            Column("wagered", "DOUBLE", "Stakes on bets and bonus games. Currency units."),
            Column("won", "DOUBLE", "Gross prizes. Currency units. NULL if the logs give no wins."),
            Column("net_loss", "DOUBLE", "Staked less won; negative for a gain. Currency units."),
            Column("persona", "VARCHAR", "The persona of most of its kept sessions; in a tie, of the latest."),
            _SIMULATED,
        )),
        "imports": Table("A row for each imported file that counts now.", (
            Column("import_id", "BIGINT", "Its number, as in runs."),
            Column("name", "VARCHAR", "The file's name, as in the source_file of transactions."),
            Column("imported", "TIMESTAMPTZ", "When it was imported."),
            Column("author", "VARCHAR", "By whom."),
            Column("first_time", "TIMESTAMPTZ", "The time of its first transaction."),
            Column("last_time", "TIMESTAMPTZ", "The time of its last."),
            Column("rows_read", "BIGINT", "The sum of the next four."),
            Column("rows_accepted", "BIGINT", "Rows that count."),
            Column("rows_rejected", "BIGINT", "Rows that could not be read."),
            Column("rows_duplicate", "BIGINT", "Rows that were already stored."),
            Column("rows_replaced", "BIGINT", "Rows that a later import has replaced."),
            Column("rows_ignored", "BIGINT", "Records that are no transactions."),
            _SIMULATED,
        )),
        "runs": Table("A row for each stored result of any step, trials too.", (
            Column("run_id", "BIGINT", "The result's number, as commands take it."),
            Column("kind", "VARCHAR", "Such as import, sessions, clustering, personae or classifiers."),
            Column("description", "VARCHAR", "Its main settings and figures."),
            Column("created", "TIMESTAMPTZ", "When it was stored."),
            Column("author", "VARCHAR", "By whom."),
            Column("official", "BOOLEAN", "Whether the other tables rest on it."),
            Column("inputs", "VARCHAR", "The numbers of the runs that it rests on, with spaces between."),
            Column("params", "VARCHAR", "Its settings as JSON: params ->> 'algorithm'."),
            Column("summary", "VARCHAR", "Its figures as JSON: (summary ->> 'silhouette')::DOUBLE."),
            _SIMULATED,
        )),
    }


EXAMPLES = {
    "Sessions and stakes by persona": """
SELECT persona, count(*) AS sessions, round(median(duration) / 60, 1) AS median_minutes,
    round(sum(wagered), 2) AS staked
FROM sessions WHERE weak_reason IS NULL
GROUP BY persona ORDER BY sessions DESC""",
    "Sessions by hour of the day": """
SELECT hour, count(*) AS sessions FROM sessions GROUP BY hour ORDER BY hour""",
    "Payback by game": """
SELECT game_id, count(*) AS plays, round(sum(win) / nullif(sum(amount), 0), 3) AS payback
FROM transactions WHERE event IN ('bet', 'bonus')
GROUP BY game_id ORDER BY plays DESC""",
    "The players who lost most": """
SELECT player_id, days, net_loss, persona FROM players ORDER BY net_loss DESC LIMIT 20""",
}
# fmt: on


def markdown() -> str:
    lines = []
    for name, table in tables().items():
        lines += [f"### `{name}`", "", table.meaning, "", "| Column | Type | Meaning |", "| --- | --- | --- |"]
        lines += [*(f"| `{column.name}` | {column.type} | {column.meaning} |" for column in table.columns), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(markdown(), end="")

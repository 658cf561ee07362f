"""Write a small file, and read it as plain values."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

from egm_core.errors import Question
from egm_core.logs import opening
from egm_core.logs.mapping import Mapping
from egm_core.logs.schema import EVENTS
from egm_core.progress import silent

HEADER = "machine_id,timestamp,event,amount,win"
START = datetime(2023, 5, 17, 20, 11, 7)


@dataclass
class Read:
    rows: list
    rejects: list
    duplicates: int
    ignored: int

    def column(self, name):
        return [row.get(name) for row in self.rows]

    def without_lines(self):
        return [{name: value for name, value in row.items() if name != "line"} for row in self.rows]

    @property
    def reasons(self):
        return {reject["line"]: reject["reason"] for reject in self.rejects}


def gather(batches):
    batches = [batch for batch in batches if batch is not None]
    rows = [row for batch in batches for row in batch.rows.to_pylist()]
    return Read(
        [row | {"event": EVENTS[row["event"]], "timestamp": row["timestamp"].isoformat()[:-6]} for row in rows],
        [reject for batch in batches for reject in batch.rejects.to_pylist()],
        sum(batch.duplicates for batch in batches),
        sum(batch.ignored for batch in batches),
    )


def read(*paths, zone="UTC", **given):
    mapping = Mapping.from_json(given)
    found = opening.find_logs(paths, lambda header: mapping)
    readers = found.readers(dict.fromkeys(found.by_header(), mapping), zone)
    return gather(batch for reader in readers for batch in reader.batches(silent))


def write(folder, *lines, name="log.csv", end="\n", encoding="utf-8"):
    path = folder / name
    path.write_bytes(("\n".join(lines) + end).encode(encoding))
    return path


def bets(folder, amounts, separator=";"):
    """One machine's bets, a minute apart."""
    rows = [("machine", "time", "amount")]
    rows += [("M1", f"2021-03-04 {10 + i // 60:02}:{i % 60:02}:00", amount) for i, amount in enumerate(amounts)]
    return write(folder, *map(separator.join, rows))


def times(folder, values, name="log.csv"):
    return write(folder, "machine;timestamp;amount", *(f"M1;{value};1" for value in values), name=name)


def log(folder, header, rows, step=7, time="timestamp", spell="{:%Y-%m-%d %H:%M:%S}"):
    lines = [f"{spell.format(START + timedelta(seconds=step * n))},{row}" for n, row in enumerate(rows)]
    return write(folder, f"{time},{header}", *lines)


def answering(path, *steps, **given):
    """Read a file, giving these answers in turn. Each question must quote what its step names."""
    answers = {}
    for quoted, choice in steps:
        with pytest.raises(Question) as raised:
            read(path, **given, answers=answers)
        question = raised.value
        assert all(f"“{text}”" in question.text for text in quoted.split("|") if text), question.text
        assert choice in question.choices and "--" not in question.text
        answers[question.key] = choice
    return read(path, **given, answers=answers)


def money(found):
    staked = sum(row["amount"] for row in found.rows if row["event"] == "bet")
    return staked / 100, sum(row.get("win", 0) for row in found.rows) / 100

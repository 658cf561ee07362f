"""A file or stream of SAS events in JSON Lines."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from egm_core.logs import schema
from egm_core.logs.batching import rejects_table
from egm_core.logs.files.blocks import NO_LINES, Block, read_blocks
from egm_core.logs.files.cells import Reject
from egm_core.logs.files.json_lines import objects
from egm_core.logs.files.sources import Source
from egm_core.logs.sas import events as sas
from egm_core.logs.sas.events import Event, read_event
from egm_core.logs.sas.machine import Machine, Output, Row
from egm_core.progress import Progress, silent

_MONEY_EVENTS = (sas.STARTED, sas.ENDED, sas.NOTE, *sas.ANNOUNCEMENTS)
# A replay may carry the meters of the moment when it is sent again.
_IDENTIFYING = ("CreditsWagered", "TotalCoinInMeter", "GameWin", "DenomCode", "Bills")


def is_sas(head: Block) -> bool:
    return any(
        {"asset_number", "sas_serial_number"} & record.keys()
        and "type" in record
        and isinstance(record.get("data"), dict)
        for _, record in islice(objects("", head, []), 20)
    )


@dataclass(frozen=True)
class SasLog:
    source: Source

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def details(self) -> schema.Details:
        return {"form": "SAS events", "fingerprint": self.source.fingerprint()}

    def batches(self, progress: Progress = silent) -> Iterator[schema.Batch]:
        decoder = Decoder(self.name)
        for block in read_blocks(self.source, quoted=False):
            yield decoder.decode(block, final=False)
            progress(block.share, f"Reading {self.name}")
        yield decoder.decode(NO_LINES, final=True)


class History:
    """The money events of one machine so far, in 16 bytes each."""

    def __init__(self) -> None:
        self.times, self.marks = array("q"), array("q")
        self.newest = 0  # of any of its records

    def is_replay(self, event: Event) -> bool:
        if event.time is None or event.kind not in _MONEY_EVENTS:
            return False
        mark = hash((event.kind, *map(event.values.get, _IDENTIFYING)))
        end = bisect_right(self.times, event.time)
        if mark in self.marks[bisect_left(self.times, event.time) : end]:
            return True
        self.times.insert(end, event.time)
        self.marks.insert(end, mark)
        return False


class Decoder:
    """Keeps each machine's state from one block to the next."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.output = Output()
        self.machines: dict[str, Machine] = defaultdict(lambda: Machine(self.output))
        self.histories: dict[str, History] = defaultdict(History)
        self.unaccounted = 0  # records that have been counted as nothing so far

    def decode(self, block: Block, final: bool) -> schema.Batch:
        rejects: list[Reject] = []
        found = objects(self.name, block, rejects)
        events = [read_event(line, block.lines[line - block.first_line], record) for line, record in found]
        replays = sum(not self._take(event) for event in self._in_order(events))
        if final:
            for machine in self.machines.values():
                machine.settle()
        rows, self.output.rows = self.output.rows, []
        faults, self.output.rejects = self.output.rejects, []
        rejects += [(event.line, reason, event.text.decode()) for event, reason in faults]
        # An announcement may become a row in a later block, so it is not yet written off.
        self.unaccounted += len(events) - replays - len(rows) - len(faults)
        ignored = max(self.unaccounted - sum(machine.announced is not None for machine in self.machines.values()), 0)
        self.unaccounted -= ignored
        fields = pa.schema([schema.TRANSACTIONS.field(name) for name in Row.__annotations__])
        table = pa.table({name: [getattr(row, name) for row in rows] for name in fields.names}, fields)
        return schema.Batch(table, rejects_table(rejects), replays, ignored)

    def _in_order(self, events: list[Event]) -> list[Event]:
        """By time. A record with no time stays behind its machine's record before it."""
        latest: dict[str, int] = {}
        times = []
        for event in events:
            latest[event.machine] = event.time or latest.get(event.machine, 0)
            times.append(latest[event.machine])
        return [event for _, event in sorted(zip(times, events, strict=True), key=lambda pair: pair[0])]

    def _take(self, event: Event) -> bool:
        """Returns False for a replay."""
        history = self.histories[event.machine]
        if not event.machine:
            if event.kind in _MONEY_EVENTS:
                self.output.rejects.append((event, "The event has no machine"))
        elif history.is_replay(event):
            return False
        elif event.time is None or event.time >= history.newest:
            history.newest = event.time or history.newest
            self.machines[event.machine].take(event)
        elif event.kind in _MONEY_EVENTS:
            # It came late, so the machine's present credit and meters say nothing about it.
            apart = Machine(self.output)
            apart.denomination = self.machines[event.machine].denomination
            apart.take(event)
            apart.settle()
        return True

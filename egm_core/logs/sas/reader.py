"""A file or stream of SAS events in JSON Lines."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from egm_core.errors import Question
from egm_core.logs import schema
from egm_core.logs.batching import rejects_table
from egm_core.logs.files.blocks import NO_LINES, Block, read_blocks
from egm_core.logs.files.cells import Reject
from egm_core.logs.files.json_lines import objects
from egm_core.logs.files.sources import Source
from egm_core.logs.mapping import Mapping
from egm_core.logs.sas import events as sas
from egm_core.logs.sas.events import Event, read_event
from egm_core.logs.sas.games import Output, Row, Unit
from egm_core.logs.sas.machine import GAP, Machine
from egm_core.progress import Progress, silent

HEADER = ("SAS events",)  # under which answers are saved
UNIT_KEY = "denomination:unstated"
UNITS = {f"{cents / 100:.2f}": cents for cents in sorted(sas.DENOMINATIONS.values()) if cents <= 10_000}
# A replay may carry the meters of the moment when it is sent again.
_IDENTIFYING = ("CreditsWagered", "TotalCoinInMeter", "GameWin", "DenomCode", "Bills", "Status", "TransferStatus")


def is_sas(head: Block) -> bool:
    first = Block(b"".join(line + b"\n" for line in head.lines[:40]), 1, min(head.count, 40))
    return any(
        {"asset_number", "sas_serial_number"} & record.keys()
        and "type" in record
        and isinstance(record.get("data"), dict)
        for _, record in objects("", first, [])
    )


@dataclass(frozen=True)
class SasLog:
    source: Source
    mapping: Mapping

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def details(self) -> schema.Details:
        return {"form": "SAS events", "fingerprint": self.source.fingerprint()}

    def batches(self, progress: Progress = silent) -> Iterator[schema.Batch]:
        decoder = Decoder(self.name, self.mapping)
        for block in read_blocks(self.source, quoted=False):
            yield decoder.decode(block, final=False)
            progress(block.share, f"Reading {self.name}")
        yield decoder.decode(NO_LINES, final=True)


class History:
    """The money events of one machine so far, in 16 bytes each."""

    def __init__(self) -> None:
        self.times, self.marks = array("q"), array("q")

    def is_replay(self, event: Event) -> bool:
        if event.time is None or event.kind not in sas.MONEY_EVENTS:
            return False
        mark = hash((event.kind, *map(event.values.get, _IDENTIFYING)))
        end = bisect_right(self.times, event.time)
        if mark in self.marks[bisect_left(self.times, event.time) : end]:
            return True
        self.times.insert(end, event.time)
        self.marks.insert(end, mark)
        return False


class Decoder:
    """Keeps each machine's state from one block to the next. A `live` one rejects what it would have to ask about."""

    def __init__(self, name: str, mapping: Mapping, live: bool = False) -> None:
        self.name, self.live, self.output = name, live, Output()
        answer = UNITS.get(mapping.answers.get(UNIT_KEY, ""))
        self.machines: dict[str, Machine] = defaultdict(lambda: Machine(self.output, Unit(answer)))
        self.late: dict[str, Machine] = {}  # for events that come after newer ones
        self.histories: dict[str, History] = defaultdict(History)
        self.assets: dict[str, str] = {}  # by serial number
        self.unaccounted = 0  # packets that have been counted as nothing so far

    def decode(self, block: Block, final: bool) -> schema.Batch:
        rejects: list[Reject] = []
        found = objects(self.name, block, rejects)
        events = [read_event(line, block.lines[line - block.first_line], record) for line, record in found]
        self._name_machines(events)
        events = self._in_order(events)
        fresh = [event for event in events if not (event.machine and self.histories[event.machine].is_replay(event))]
        for event in fresh:  # first, since the unit holds for the events before those that show it
            self.machines[event.machine].games.unit.observe(event)
        for event in fresh:
            self._take(event)
        machines = [*self.machines.values(), *self.late.values()]
        for machine in machines if final else ():
            machine.settle()
        rows, self.output.rows = self.output.rows, []
        faults, self.output.rejects = self.output.rejects + self._unvalued(), []
        rejects += [(event.line, reason, event.text.decode()) for event, reason in faults]
        # An announcement may become a row in a later block, so it is not yet written off.
        self.unaccounted += len(fresh) - len(rows) - len(faults)
        ignored = max(self.unaccounted - sum(machine.announced is not None for machine in machines), 0)
        self.unaccounted -= ignored
        fields = pa.schema([schema.TRANSACTIONS.field(name) for name in Row.__annotations__])
        table = pa.table({name: [getattr(row, name) for row in rows] for name in fields.names}, fields)
        return schema.Batch(table, rejects_table(rejects), len(events) - len(fresh), ignored)

    def _name_machines(self, events: list[Event]) -> None:
        """A packet with only a serial number is of the asset that has that number in other packets."""
        for event in events:
            if event.machine and event.serial and event.serial not in self.assets:
                self.assets[event.serial] = event.machine
                if event.serial in self.machines and event.machine not in self.machines:
                    self.machines[event.machine] = self.machines.pop(event.serial)
        for event in events:
            if event.machine and event.serial:
                self.assets[event.serial] = event.machine
            event.machine = event.machine or self.assets.get(event.serial, event.serial)

    def _unvalued(self) -> list[tuple[Event, str]]:
        events, self.output.unvalued = self.output.unvalued, []
        if events and not self.live:
            cause = (
                f"{self.name} does not say in what unit machine {events[0].machine} counts its meters and wins, which "
                f"line {events[0].line:,} needs. What is one count worth on the machines that do not show it?"
            )
            raise Question(cause, UNIT_KEY, {name: f"{name} a count" for name in UNITS})
        return [(event, "The unit of the machine's meters and wins is not known yet") for event in events]

    def _in_order(self, events: list[Event]) -> list[Event]:
        """By time. A record with no time stays behind its machine's record before it."""
        latest: dict[str, int] = {}
        times = []
        for event in events:
            latest[event.machine] = event.time or latest.get(event.machine, 0)
            times.append(latest[event.machine])
        return [event for _, event in sorted(zip(times, events, strict=True), key=lambda pair: pair[0])]

    def _take(self, event: Event) -> None:
        machine = self.machines[event.machine]
        if not event.machine:
            if event.kind in (sas.STARTED, sas.ENDED, sas.NOTE, "69", *sas.CERTAIN):
                self.output.rejects.append((event, "The event has no machine"))
        elif event.time is None or event.time >= machine.now:
            machine.take(event)
        elif event.kind in sas.MONEY_EVENTS:
            # It came late, so the machine's present credit and meters say nothing about it.
            apart = self.late.get(event.machine)
            if apart is None or not 0 <= event.time - apart.now <= GAP:
                if apart is not None:
                    apart.settle()
                apart = self.late[event.machine] = Machine(self.output, machine.games.unit)
                apart.games.denomination = machine.games.denomination
            apart.take(event)

"""One machine's events, in order, as transactions.

An event announces a ticket, a transfer or a hand pay. Its amount comes from a poll, or else from its meter, or else
from the change in credit.
"""

from dataclasses import dataclass

from egm_core.logs.sas import events as sas
from egm_core.logs.sas.events import CANCELLED, HAND_PAY, INWARD, JACKPOT, TICKET_IN, TICKET_OUT, TRANSFER, Event
from egm_core.logs.sas.games import Games, Output, Unit
from egm_core.logs.schema import CASH_IN, CASH_OUT

PATIENCE = 30_000  # milliseconds within which polls and meters follow their event, and a machine repeats event 3D
GAP = 3_600_000  # after such a silence, a meter may count events that the feed lacks
_NEVER = -(10**18)


@dataclass
class Announced:
    event: Event
    before: int | None  # the credit
    after: int | None
    poll: Event | None = None  # a hand pay's, which comes before it is paid or withdrawn


class Machine:
    def __init__(self, output: Output, unit: Unit) -> None:
        self.output, self.games = output, Games(output, unit)
        self.now = self.printed = _NEVER
        self.announced: Announced | None = None
        self.cash_out = 0  # asked for in poll 57, and not yet printed
        self.booked = [0] * (JACKPOT + 1)  # all that has gone each way
        self.booked_at = [_NEVER] * (JACKPOT + 1)
        self.meters: dict[str, tuple[int, int]] = {}  # name -> its reading, and the `booked` that it stands for

    def take(self, event: Event) -> None:
        games, kind = self.games, event.kind
        if kind in (sas.SELECTED, "poll 55"):
            number = event.values.get("GameNumber", event.values.get("SelectedGameNumber"))
            games.game = str(number) if number else None  # 0 is the menu
        elif kind == "poll B1":
            games.denomination = sas.DENOMINATIONS.get(event.values.get("Denomination", 0))
        if fault := self._fault(event):
            if kind in (sas.STARTED, sas.ENDED, sas.NOTE, *sas.CERTAIN):
                self.output.rejects.append((event, fault))
            return
        if _time(event) - self.now > GAP:
            self.meters.clear()
        self.now, shown = _time(event), games.snapshot(event)
        self._follow(event, shown)
        if kind in sas.ANNOUNCEMENTS:
            self._announce(event, shown)
        elif kind in sas.POLLS:
            self._read_poll(event)
        elif kind == sas.HAND_PAY_WITHDRAWN and self._awaits(CANCELLED):
            self.announced = None
        self._read_meters(event, shown)
        if step := {sas.STARTED: games.start, sas.ENDED: games.end, sas.NOTE: games.note}.get(kind):
            step(event)
        games.shown = None if kind == sas.STARTED else games.shown if shown is None else shown

    def settle(self) -> None:
        """Where no poll or meter has given an announced amount, take it from the change in credit."""
        if (announced := self.announced) is None:
            return
        event, before, after = announced.event, announced.before, announced.after
        change, ways = 0 if before is None or after is None else after - before, sas.ANNOUNCEMENTS[event.kind]
        way = next((way for way in ways if way != JACKPOT and change and (way in INWARD) == (change > 0)), None)
        if announced.poll and announced.poll.values.get("Level") != sas.CANCELLED_LEVEL:
            self._pay_by_hand(announced.poll)  # a jackpot is won, whenever it is paid
        elif way is not None:
            self._book(way, abs(change), event)
        elif event.kind in sas.CERTAIN and _time(event) - max(self.booked_at[way] for way in ways) > PATIENCE:
            self.output.rejects.append((event, "No poll, meter or change in credit gives the amount"))
        self.announced = None

    def _fault(self, event: Event) -> str | None:
        if event.time is None:
            return "The time is missing, or counts from the machine's start"
        if event.unreadable:
            return f"{event.unreadable} is not a whole number"
        known = self.games.unit.code in (0, *sas.DENOMINATIONS)
        return None if known else "The machine counts in a unit that is no whole number of cents"

    def _awaits(self, way: int) -> bool:
        return self.announced is not None and way in sas.ANNOUNCEMENTS[self.announced.event.kind]

    def _follow(self, event: Event, shown: int | None) -> None:
        if (announced := self.announced) is None:
            return
        next_step, waited = event.kind in (sas.STARTED, sas.NOTE), self.now - _time(announced.event)
        if shown is not None and waited <= GAP and not (next_step and announced.after != announced.before):
            announced.after = shown
        if next_step or (announced.event.kind != sas.HAND_PAY_DUE and waited > PATIENCE):  # that waits for an attendant
            self.settle()

    def _announce(self, event: Event, shown: int | None) -> None:
        ways, asked = sas.ANNOUNCEMENTS[event.kind], self.cash_out
        if event.kind == sas.PRINTED:
            repeated, self.printed = self.now - self.printed <= PATIENCE, self.now
            if repeated and not asked:
                return
        if event.kind in (sas.PRINTED, sas.HAND_PAY_DUE):  # a cash-out that cannot be printed is paid by hand
            self.cash_out = 0
        if self.announced and self._awaits(ways[0]) and event.kind in ("68", sas.HAND_PAY_DUE, sas.HAND_PAID):
            self.announced.event = event
        else:
            self.settle()
            self.announced = Announced(event, self._credit(shown), shown)
        if event.kind == sas.PRINTED and asked:
            self._book(TICKET_OUT, asked, event)
        elif event.kind == sas.HAND_PAID and self.announced.poll:
            self._pay_by_hand(self.announced.poll)

    def _credit(self, shown: int | None) -> int | None:
        """Before an announced movement. The event's own snapshot may be from after it, but an earlier one is not."""
        known = self.games.credit
        return shown if known is None or shown == self.games.shown is not None else known

    def _read_poll(self, event: Event) -> None:
        """A poll repeats its last answer whenever it is asked, so only one that is awaited counts."""
        values, kind = event.values, event.kind
        amount = sum(values.get(name, 0) for name in sas.POLLS[kind])
        status = values.get("Status", values.get("TransferStatus", 0))
        way = {"poll 3D": TICKET_OUT, "poll 71": TICKET_IN, "poll 72": TRANSFER[0], "poll 1B": HAND_PAY[0]}.get(kind)
        if way is None:
            self.cash_out = amount
        elif self.announced is None or not self._awaits(way) or sas.PENDING <= status < sas.REFUSED:
            return
        elif status >= sas.REFUSED:
            self.announced = None
        elif kind == "poll 1B":
            self.announced.poll = event if amount else None
            if amount and self.announced.event.kind == sas.HAND_PAID:
                self._pay_by_hand(event)
        elif kind == "poll 72":
            self._transfer(self.announced, values.get("TransferType", 0), amount)
        elif amount:
            self._book(way, amount, event)

    def _transfer(self, announced: Announced, code: int, amount: int) -> None:
        if amount and code in sas.TRANSFER_TYPES:
            self._book(sas.TRANSFER_TYPES[code], amount, announced.event)
        elif code == sas.BONUS_TO_CREDIT and announced.before is not None:
            self.games.credit = announced.before + amount
        self.announced = None

    def _pay_by_hand(self, poll: Event) -> None:
        way = CANCELLED if poll.values.get("Level") == sas.CANCELLED_LEVEL else JACKPOT
        if amount := self.games.in_cents(poll.values["Amount"], poll):
            # One that may be reset to the credit meter was paid by hand only if the jackpot meter says so.
            self._book(way, amount, poll, by_hand=way == CANCELLED or not poll.values.get("ResetId"))
        self.announced = None

    def _read_meters(self, event: Event, shown: int | None) -> None:
        for name, reading in event.values.items():
            way, unit = sas.METERS.get(name), 1 if name.endswith("_CENTS") else self.games.unit.cents
            if way is None:
                continue
            old, total = self.meters.get(name, (None, 0))
            moved = None if old is None else sas.rise(old, reading)
            if moved and unit is None and self._awaits(way):
                self.output.unvalued.append(event)
                self.announced = None
            total = self.booked[way] if moved is None else total + moved * (unit or 0)
            if total > self.booked[way] and self._is_one_movement(way, total - self.booked[way], shown):
                self._book(way, total - self.booked[way], event)
            self.meters[name] = reading, min(total, self.booked[way])

    def _is_one_movement(self, way: int, amount: int, shown: int | None) -> bool:
        """Whether the credit bears out a meter's rise or, if the rise is awaited, at least allows it."""
        awaited = self._awaits(way)
        before = self.announced.before if self.announced and awaited else self.games.credit
        if way == JACKPOT or before is None:
            return way == JACKPOT or awaited
        if way in INWARD:
            return shown == before + amount or (awaited and shown in (None, before))
        return amount <= before if awaited else shown == before - amount

    def _book(self, way: int, amount: int, event: Event, by_hand: bool = True) -> None:
        self.booked[way] += amount * by_hand
        self.booked_at[way] = self.now
        if self.announced is not None and self._awaits(way):
            event, self.games.credit, self.announced = self.announced.event, self.announced.before, None
        if way == JACKPOT:
            self.games.jackpot(event, amount, by_hand)
        else:
            self.games.add(event, CASH_IN if way in INWARD else CASH_OUT, amount=amount)


def _time(event: Event) -> int:
    return event.time or 0

"""One machine's events, in order, as transactions."""

from dataclasses import dataclass, field

from egm_core.logs.sas import events as sas
from egm_core.logs.sas.events import CANCELLED, JACKPOT, TICKET_IN, TRANSFER_IN, Event
from egm_core.logs.schema import BET, CASH_IN, CASH_OUT, WIN

PATIENCE = 30_000  # milliseconds within which meters follow the event that moved them
_CANCELLED_LEVEL = 0x80  # in the answer to poll 1B; any other level is a jackpot


@dataclass(slots=True)
class Row:
    machine_id: str
    player_id: str | None
    game_id: str | None
    timestamp: int
    event: int
    amount: int
    win: int
    hand_paid: int
    credit: int | None
    line: int


@dataclass
class Output:
    rows: list[Row] = field(default_factory=list)
    rejects: list[tuple[Event, str]] = field(default_factory=list)  # with the reason


@dataclass
class Announced:
    """A ticket, transfer or hand pay whose amount is not known yet."""

    event: Event
    before: int | None  # the credit
    after: int | None


class Machine:
    def __init__(self, output: Output) -> None:
        self.output = output
        self.credit: int | None = None
        self.game: str | None = None
        self.denomination: int | None = None
        self.in_cents = True
        self.coin_in: int | None = None  # the meter, after the last stake
        self.won = self.jackpot = 0  # of the last game: what its end told, and what was paid by hand
        self.announced: Announced | None = None
        self.shown: int | None = None  # the credit in the latest snapshot since the game's start
        self.unconfirmed: Row | None = None  # a game whose credit rests on its opening snapshot alone
        self.booked = [0] * (JACKPOT + 1)  # all that has gone each way
        self.last_booked = [(0, 0)] * (JACKPOT + 1)  # time, amount
        self.meters: dict[str, tuple[int, int]] = {}  # name -> its reading, and the `booked` that it stands for

    def take(self, event: Event) -> None:
        self._note_settings(event)
        moves_money = event.kind in (sas.STARTED, sas.ENDED, sas.NOTE, *sas.CERTAIN)
        if fault := self._fault(event):
            if moves_money:
                self.output.rejects.append((event, fault))
            return
        self._read_meters(event)
        self._follow_announced(event)
        if event.kind == sas.STARTED:
            self._start(event)
        elif event.kind == sas.ENDED:
            self._end(event)
        elif event.kind == sas.NOTE:
            self._note(event)
        elif event.kind in sas.ANNOUNCEMENTS:
            self._announce(event)
        if event.kind in (*sas.ANNOUNCEMENTS, "poll 3D", "poll 1B"):
            self._read_amount(event)
        self.shown = None if event.kind == sas.STARTED else event.values.get("CurrentCredits", self.shown)

    def settle(self) -> None:
        """Where no meter or poll has given an announced amount, take it from the change in credit."""
        if self.announced is None:
            return
        event, before, after = self.announced.event, self.announced.before, self.announced.after
        change = 0 if before is None or after is None else after - before
        ways = [way for way in sas.ANNOUNCEMENTS[event.kind] if way != JACKPOT]
        way = next((way for way in ways if change and (way in (TICKET_IN, TRANSFER_IN)) == (change > 0)), None)
        if way is not None:
            self._book(way, abs(change), event)
        elif event.kind in sas.CERTAIN and _time(event) - self.last_booked[ways[0]][0] > PATIENCE:
            self.output.rejects.append((event, "No meter or poll gives this ticket's amount"))
        self.announced = None

    def _fault(self, event: Event) -> str | None:
        if event.time is None:
            return "The time is missing, or counts from the machine's start"
        if event.unreadable:
            return f"{event.unreadable} is not a whole number"
        return None if self.in_cents else "The machine's meters are not in cents"

    def _note_settings(self, event: Event) -> None:
        if event.kind in (sas.SELECTED, "poll 55"):
            number = event.values.get("GameNumber", event.values.get("SelectedGameNumber"))
            self.game = str(number) if number else None  # 0 is the menu
        elif event.kind == "poll B1":
            self.denomination = sas.DENOMINATIONS.get(event.values.get("Denomination", 0))
        elif event.kind == "poll 1F":
            self.in_cents = event.values.get("Denomination", 1) <= 1

    def _start(self, event: Event) -> None:
        stake = self._stake(event.values)
        self.coin_in = event.values.get("TotalCoinInMeter")
        if stake is None:
            self.output.rejects.append((event, "The stake, or the value of its credits, is not given"))
            return
        # The snapshot can be from before this stake, from after it, or from before the last win.
        shown = event.values.get("CurrentCredits")
        surprise = shown is not None and (self.credit is None or self.credit - shown not in (0, stake, self.won))
        if shown is not None and surprise:
            self.credit = shown if shown >= stake else shown + stake
        self.won = self.jackpot = 0
        self._add(event, BET, amount=stake)
        self.unconfirmed = self.output.rows[-1] if surprise else None

    def _stake(self, values: dict[str, int]) -> int | None:
        """Credits times their value, which the wager's type gives and the coin-in meter confirms."""
        credits, meter = values.get("CreditsWagered"), values.get("TotalCoinInMeter")
        earlier = (values.get("CoinIn"), self.coin_in)
        rises = [sas.rise(old, meter) if old is not None and meter is not None else None for old in earlier]
        if not credits:  # the feed leaves out a zero
            return rises[0] or credits
        coded = sas.DENOMINATIONS.get(values.get("WagerType", 0) & 0x3F)
        metered = [rise // credits for rise in rises if rise and rise % credits == 0]
        metered = [worth for worth in metered if worth in sas.DENOMINATIONS.values()]
        if coded in metered or (coded and (len(metered) < 2 or metered[0] != metered[1])):
            self.denomination = coded
        elif metered and self.denomination not in metered:
            self.denomination = metered[0]
        return credits * self.denomination if self.denomination else None

    def _end(self, event: Event) -> None:
        told = event.values.get("GameWin", 0)
        self.won = told - self.jackpot if told >= self.jackpot else told
        self._confirm_credit(event)
        if self.won:
            self._add(event, WIN, win=self.won)

    def _confirm_credit(self, end: Event) -> None:
        """Give the stake back if the game's later snapshots show that its first had it taken off already."""
        game, self.unconfirmed = self.unconfirmed, None
        if game is None or self.credit is None:
            return
        higher = self.credit + game.amount
        # The end's snapshot may be from before the win or after it, so alone it cannot tell a stake won back.
        plausible = self.won != game.amount if self.shown is None else self.shown == higher
        if plausible and end.values.get("CurrentCredits") in (higher, higher + self.won):
            self.credit = game.credit = higher

    def _note(self, event: Event) -> None:
        value = sas.NOTES.get(event.values.get("DenomCode", -1))
        if value is None:
            self.output.rejects.append((event, "The note's denomination code is unknown"))
            return
        shown = event.values.get("CurrentCredits")
        if shown is not None and (self.credit is None or self.credit - shown not in (0, -value)):
            self.credit = shown
        self._add(event, CASH_IN, amount=value)

    def _announce(self, event: Event) -> None:
        ways, shown = sas.ANNOUNCEMENTS[event.kind], event.values.get("CurrentCredits")
        if self.announced and sas.ANNOUNCEMENTS[self.announced.event.kind] == ways and event.kind in ("68", "52"):
            self.announced = Announced(event, self.announced.before, self.announced.after if shown is None else shown)
            return
        self.settle()
        self.announced = Announced(event, shown if self.credit is None else self.credit, shown)

    def _follow_announced(self, event: Event) -> None:
        if self.announced is None:
            return
        shown = event.values.get("CurrentCredits")
        next_step = event.kind in (sas.STARTED, sas.NOTE)
        if shown is not None and not (next_step and self.announced.after != self.announced.before):
            self.announced.after = shown
        # A hand pay waits for an attendant.
        if next_step or (self.announced.event.kind != "51" and _time(event) - _time(self.announced.event) > PATIENCE):
            self.settle()

    def _read_amount(self, event: Event) -> None:
        amount = event.values.get("AmountInCents") or event.values.get("Amount")
        if not amount or self.announced is None:  # a poll repeats the last ticket whenever it is asked
            return
        ways = sas.ANNOUNCEMENTS[self.announced.event.kind]
        if JACKPOT in ways and "Level" in event.values:
            ways = (CANCELLED if event.values["Level"] == _CANCELLED_LEVEL else JACKPOT,)
        if len(ways) == 1:
            time, last = self.last_booked[ways[0]]
            if last == amount and (self.announced.event.kind == "52" or _time(event) - time <= PATIENCE / 10):
                self.announced = None
            else:
                self._book(ways[0], amount, event)

    def _read_meters(self, event: Event) -> None:
        for name, reading in event.values.items():
            way = sas.METERS.get(name)
            if way is None:
                continue
            old, total = self.meters.get(name, (None, 0))
            moved = None if old is None else sas.rise(old, reading)
            total = self.booked[way] if moved is None else total + moved
            self.meters[name] = reading, total
            if total > self.booked[way]:
                self._book(way, total - self.booked[way], event)

    def _book(self, way: int, amount: int, event: Event) -> None:
        self.booked[way] += amount
        self.last_booked[way] = _time(event), amount
        if self.announced is not None and way in sas.ANNOUNCEMENTS[self.announced.event.kind]:
            event, self.credit, self.announced = self.announced.event, self.announced.before, None
        if way != JACKPOT:
            self._add(event, CASH_IN if way in (TICKET_IN, TRANSFER_IN) else CASH_OUT, amount=amount)
        elif self.won >= amount:  # the game's end has told of this prize already
            self.won -= amount
            self._add(event, WIN, hand_paid=amount)
        else:
            self.jackpot += amount
            self._add(event, WIN, win=amount, hand_paid=amount)

    def _add(self, event: Event, code: int, amount: int = 0, win: int = 0, hand_paid: int = 0) -> None:
        if self.credit is not None:
            self.credit = max(self.credit + (amount if code == CASH_IN else win - hand_paid - amount), 0)
        game = None if code in (CASH_IN, CASH_OUT) else self.game
        row = Row(
            event.machine,
            event.player,
            game,
            1000 * _time(event),
            code,
            amount,
            win,
            hand_paid,
            self.credit,
            event.line,
        )
        self.output.rows.append(row)


def _time(event: Event) -> int:
    return event.time or 0

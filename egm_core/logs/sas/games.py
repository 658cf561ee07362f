"""One machine's games and credit, and the unit in which it counts money."""

from collections import Counter
from dataclasses import dataclass, field

from egm_core.logs.sas import events as sas
from egm_core.logs.sas.events import Event
from egm_core.logs.schema import BET, CASH_IN, CASH_OUT, WIN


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
    unvalued: list[Event] = field(default_factory=list)  # money in an accounting unit that is not known


class Unit:
    """The cents that one count of a machine's meters and wins stands for."""

    def __init__(self, answer: int | None) -> None:
        self.answer, self.cents = answer, answer
        self.code = 0  # as poll 1F states it
        self.votes: Counter[float] = Counter()
        self.coin_in: int | None = None

    def observe(self, event: Event) -> None:
        """A game shows it too: its stake in cents over the rise of the coin-in meter."""
        values = event.values
        if event.kind == "poll 1F":
            self.code = values.get("Denomination", self.code)
        elif event.kind == sas.STARTED:
            stake = values.get("CreditsWagered", 0) * sas.DENOMINATIONS.get(values.get("WagerType", 0) & 0x3F, 0)
            found = [stake / rise for rise in _rises(values, self.coin_in) if rise]
            self.votes.update([unit for unit in found if unit in sas.DENOMINATIONS.values()][-1:])
            self.coin_in = values.get("TotalCoinInMeter")
        else:
            return
        # A snapshot taken between two coins of one stake shows too large a unit, so one such game is not enough.
        shown = next((int(unit) for unit, games in self.votes.most_common(1) if unit == 1 or games > 1), None)
        self.cents = sas.DENOMINATIONS.get(self.code) or shown or self.answer


class Games:
    """Makes the rows, and keeps the credit after each."""

    def __init__(self, output: Output, unit: Unit) -> None:
        self.output, self.unit = output, unit
        self.credit: int | None = None
        self.game: str | None = None
        self.denomination: int | None = None  # of the game's credits
        self.coin_in: int | None = None  # the meter, after the last stake
        self.won = self.hand_paid = 0  # in the last game, as its rows have it so far
        self.shown: int | None = None  # the credit in the latest snapshot since the game's start
        self.unconfirmed: Row | None = None  # a game whose credit rests on its opening snapshot alone

    def snapshot(self, event: Event) -> int | None:
        counts = event.values.get("CurrentCredits")
        return counts * self.unit.cents if counts and self.unit.cents else None if counts else counts

    def in_cents(self, counts: int, event: Event) -> int:
        if counts and self.unit.cents is None:
            self.output.unvalued.append(event)
        return counts * (self.unit.cents or 0)

    def start(self, event: Event) -> None:
        waiting = len(self.output.unvalued)
        stake = self._stake(event)
        self.coin_in = event.values.get("TotalCoinInMeter")
        if len(self.output.unvalued) > waiting:
            return
        if stake is None:
            self.output.rejects.append((event, "The stake, or the value of its credits, is not given"))
            return
        # The snapshot can be from before this stake, from after it, or from before the last win.
        shown, stale = self.snapshot(event), (0, stake, self.won - self.hand_paid)
        surprise = shown is not None and (self.credit is None or self.credit - shown not in stale)
        if shown is not None and surprise:
            self.credit = shown if shown >= stake else shown + stake
        self.won = self.hand_paid = 0
        self.add(event, BET, amount=stake)
        self.unconfirmed = self.output.rows[-1] if surprise else None

    def _stake(self, event: Event) -> int | None:
        """Credits times their value, which the wager's type gives and the coin-in meter confirms."""
        credits, rises = event.values.get("CreditsWagered"), _rises(event.values, self.coin_in)
        if not credits:  # the feed leaves out a zero
            return self.in_cents(rises[0], event) if rises[0] else credits
        coded = sas.DENOMINATIONS.get(event.values.get("WagerType", 0) & 0x3F)
        if self.unit.cents is None and not (coded or self.denomination):
            return self.in_cents(max(rises), event) or None
        worths = (rise * (self.unit.cents or 0) / credits for rise in rises)
        metered = [int(worth) for worth in worths if worth in sas.DENOMINATIONS.values()]
        if coded in metered or (coded and (len(metered) < 2 or metered[0] != metered[1])):
            self.denomination = coded
        elif metered and self.denomination not in metered:
            self.denomination = metered[0]
        return credits * self.denomination if self.denomination else None

    def end(self, event: Event) -> None:
        told = self.in_cents(event.values.get("GameWin", 0), event)
        win = told - self.won if told >= self.won else told  # it may or may not count a jackpot that has its row
        self._confirm_credit(event, win)
        if win:
            self.add(event, WIN, win=win)

    def jackpot(self, event: Event, amount: int, by_hand: bool) -> None:
        win = 0 if self.won - self.hand_paid >= amount else amount  # the game's end may have told of it already
        if win or by_hand:
            self.add(event, WIN, win=win, hand_paid=amount * by_hand)

    def _confirm_credit(self, end: Event, win: int) -> None:
        """Give the stake back if the game's later snapshots show that its first had it taken off already."""
        game, self.unconfirmed = self.unconfirmed, None
        if game is None or self.credit is None:
            return
        higher = self.credit + game.amount
        # The end's snapshot may be from before the win or after it, so alone it cannot tell a stake won back.
        plausible = win != game.amount if self.shown is None else self.shown == higher
        if plausible and self.snapshot(end) in (higher, higher + win):
            self.credit = game.credit = higher

    def note(self, event: Event) -> None:
        value = sas.NOTES.get(event.values.get("DenomCode", -1))
        if value is None:
            self.output.rejects.append((event, "The note's denomination code is unknown"))
            return
        shown = self.snapshot(event)
        if shown is not None and (self.credit is None or self.credit - shown not in (0, -value)):
            self.credit = shown
        self.add(event, CASH_IN, amount=value)

    def add(self, event: Event, code: int, amount: int = 0, win: int = 0, hand_paid: int = 0) -> None:
        if self.credit is not None:
            self.credit = max(self.credit + (amount if code == CASH_IN else win - hand_paid - amount), 0)
        self.won, self.hand_paid = self.won + win, self.hand_paid + hand_paid
        game, time = None if code in (CASH_IN, CASH_OUT) else self.game, 1000 * (event.time or 0)
        row = Row(event.machine, event.player, game, time, code, amount, win, hand_paid, self.credit, event.line)
        self.output.rows.append(row)


def _rises(values: dict[str, int], last: int | None) -> list[int]:
    """Of the coin-in meter at a game's start: since its snapshot, and since the game before. 0 where unknown."""
    meter = values.get("TotalCoinInMeter")
    return [0 if old is None or meter is None else sas.rise(old, meter) or 0 for old in (values.get("CoinIn"), last)]

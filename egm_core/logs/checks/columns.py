"""Checks of a file's first rows: what the unread columns could change, and whether the money columns agree."""

import re

import numpy as np
import pyarrow as pa

from egm_core.errors import UserError
from egm_core.logs import names, qualifiers
from egm_core.logs.files.cells import column_text
from egm_core.logs.files.delimited import UNNAMED
from egm_core.logs.mapping import MULTIPLE, Mapping, key_of
from egm_core.logs.matching import VAGUE_EVENT_NAMES, meanings, values_of
from egm_core.logs.parsing import HAND_PAID_WIN, Parser, Rows
from egm_core.logs.schema import BET, CASH_IN, WIN
from egm_core.logs.values.conventions import Conventions
from egm_core.logs.values.numbers import has_times_sign, parse_numbers, without_times_sign

_UNREAD = {"unread": "Leave it unread"}
_NET, _PRIZE = {"net": "It is a net: the prize less the stake, or the reverse"}, {"prize": "It is the whole prize"}
_SIDES = {"player": "The player's: the prize less the stake", "house": "The house's: the stake less the prize"}
_MOMENTS = {"after": "after its row", "before": "before its row", "between": "after the stake and before the win"}
_DIRECTIONS = ({"dr", "cr"}, {"d", "c"}, {"in", "out"}, {"+", "-"})
_YES_NO = {"true", "false", "t", "f", "yes", "no", "y", "n"}


class ColumnChecks:
    """`rows` has every column of the file."""

    def __init__(self, parser: Parser, rows: Rows) -> None:
        self.parser, self.rows, self.mapping, self.events = parser, rows, parser.mapping, rows.values["event"]
        self.settled = {*parser.columns, *parser.mapping.columns}  # read, or left out on purpose
        self.bets, self.stakes = rows.accepted() & (self.events == BET), np.abs(rows.values["amount"])
        self.win_rows = (self.events == WIN) | (self.events == HAND_PAID_WIN)
        self.wins = rows.values.get("win", np.zeros_like(self.stakes))
        self.unit = parser.scales[parser.columns["amount"][0]]

    def check(self, by_values: bool = True) -> None:
        """Without `by_values`, the columns that are read are taken at their word."""
        cells, any_mark = self.rows.cells, {"decimal": self.mapping.decimal}
        for column in self.parser.unread:
            # A column that is empty so far may fill up later.
            if values_of(cells.columns[column]) or len(cells.lines) > 1_000:
                words, written = set(names.words(column)), cells.columns[column]
                if has_times_sign(written):
                    words, written = words | {"multiplier"}, without_times_sign(written)
                else:
                    self._words(column, words)
                read = parse_numbers(written, cells.lines, Conventions("", any_mark, lenient=True))
                if self.bets.any() and (read.unreadable is None or read.unreadable[self.bets].mean() < 0.5):
                    self._numbers(column, words, np.nan_to_num(read.values, posinf=0, neginf=0))
        checks = {"net": self._net, "win": self._win, "credit": self._balance, "game_id": self._rounds}
        for field, check in checks.items():
            if field in self.parser.columns and by_values:
                check(self.parser.columns[field][0])

    def _ask(
        self, column: str, rows: np.ndarray, cause: str, choices: dict[str, str], topic: str = "", assume: bool = False
    ) -> str:
        """Ask about the first of these rows."""
        cause = f"In {self.parser.name}, {self.rows.cell(column, int(rows.argmax()))} {cause}"
        option = "" if topic else "--map FIELD=COLUMN"
        return self.mapping.ask(cause, key_of(topic or "column", column), choices, option, assume)

    def _words(self, column: str, words: set[str]) -> None:
        cells = self.rows.cells.columns[column]
        values, found = values_of(cells), meanings(cells, self.mapping)
        named = words & {"event", "direction"} or names.simplify(column) in VAGUE_EVENT_NAMES
        varied = 1 < len(values) <= min(20, values.total() / 2)
        # Outcomes, such as win and loss, are no events.
        plain = len(found) > 1 or found - {"bet", "win"} or set(map(str.lower, values)) in _DIRECTIONS
        games = all(re.fullmatch(names.GAME_TYPES, value) for value in values)
        doubtful = not games and ((named and varied and not self._all_win(cells)) or self._alternates(column))
        if "event" not in self.settled and (plain or doubtful):
            cause = "looks like the event. If it is not read, every row counts as a bet."
            self._ask(column, self.bets, cause, {"event": "It tells stakes from wins or cash"} | _UNREAD)
        if "machine_id" not in self.settled and words & names.MACHINE_WORDS:
            self._ask(column, self.bets, "looks like the machine.", {"machine_id": "It is the machine"} | _UNREAD)
        if values and set(map(str.lower, values)) <= qualifiers.CENTS and self.unit == 100 and not self.mapping.unit:
            cause = f"In {self.parser.name}, {self.rows.cell(column, 0)} may be the unit of the amounts."
            self.mapping.ask(cause, "unit", qualifiers.UNITS, "--cents or --unit VALUE")

    def _all_win(self, cells: pa.Array) -> bool:
        """Values that each have a row with both a stake and a prize are kinds of play, not events."""
        return values_of(cells).keys() <= values_of(cells.filter((self.stakes > 0) & (self.wins > 0))).keys()

    def _alternates(self, column: str) -> bool:
        """Beside a bare amount and no win, words that keep changing for one player may be events in any language."""
        if "win" in self.rows.values or names.STAKE_WORDS.intersection(names.words(self.parser.columns["amount"][0])):
            return False
        cells = column_text(self.rows.cells.columns[column]).fill_null("").to_pylist()
        order = np.argsort(self.rows.lanes(), kind="stable")
        leads = np.array([names.event_word(cell, ())[:60] if cell[:1].isalpha() else "" for cell in cells])[order]
        changes = (leads[1:] != leads[:-1])[np.diff(self.rows.lanes()[order]) == 0]
        return 5 * changes.sum() > len(changes) and len(set(leads)) < 0.8 * len(leads)

    def _numbers(self, column: str, words: set[str], numbers: np.ndarray) -> None:
        bets = self.bets
        if column.startswith(UNNAMED) and self.rows.cells.separator == "," and not (numbers % 1).any():
            self._ask(column, bets, "has no name. A comma inside an amount may have moved the cells along.", _UNREAD)
        steps = np.diff(numbers[bets][np.argsort(self.rows.lanes()[bets], kind="stable")])
        is_meter = 2 * np.count_nonzero(steps == 1) > len(steps)
        if names.counts_plays(words) and (several := bets & (numbers > 1)).any() and not is_meter:
            self._totals(column, several, "counts games.")
        in_credits = "denomination" not in self.settled and not self.mapping.unit and not (self.stakes % 100).any()
        if words & {"denom", "denomination"} and in_credits and (other := bets & (numbers != 1)).any():
            choices = {"denomination": "Amounts are in credits of this value", "unread": "Amounts are money already"}
            self._ask(column, other, "may be the value of a credit.", choices)
        hinted = bool(words & names.PRIZE_WORDS) or names.simplify(column) == "coinout"
        hinted = hinted and not words & names.FUNDING_WORDS
        mixed = self.wins.any() and not self.wins.all()  # a win of exactly 1 on a first row is no flag
        flagged = mixed and np.array_equal(self.wins, (numbers > 0) * self.unit)
        choices = ({"win": "It is the prize"} | MULTIPLE if numbers.min() >= 0 else {}) | _NET
        if "win" not in self.rows.values:
            self._lone_prizes(column, hinted or bool(words & names.MULTIPLE_WORDS), numbers * self.unit, choices)
        elif (hinted or flagged) and not words & names.NO_PRIZE_WORDS and not qualifiers.currencies_in(column):
            self._other_prizes(column, numbers * self.unit, choices)

    def _lone_prizes(self, column: str, hinted: bool, cents: np.ndarray, choices: dict[str, str]) -> None:
        """Whatever their name, prizes are often nothing and come to about the stakes. A loss is often the stake."""
        own, stakes = cents[self.bets], self.stakes[self.bets]
        prizes = own.min() == 0 and np.mean(own == 0) > 0.2 and 0.3 * stakes.sum() < own.sum() < 3 * stakes.sum()
        nets = own.min() < 0 and (own != -stakes).any() and np.mean((np.abs(own) == stakes) & (own != 0)) > 0.2
        looks = hinted or (prizes and len(set(own)) > 2) or nets
        if looks and not self.win_rows.any() and not {"win", "net"} & self.settled:
            cause = "looks like the win, and no column is read as that."
            self._ask(column, self.bets & (cents != 0), cause, choices | _UNREAD)

    def _other_prizes(self, column: str, cents: np.ndarray, choices: dict[str, str]) -> None:
        """A second column of wins is harmless if it only says the same in another way."""
        wins, stakes, field = self.wins, self.stakes, "win" if "win" in self.parser.columns else "net"
        restated = [wins, wins - stakes, stakes - wins, np.maximum(wins - stakes, 0), wins * 100, wins / 100]
        restated += [(wins > 0) * self.unit, wins / np.maximum(stakes, 1) * self.unit, 0 * wins]
        differs = min((self.bets & (np.abs(cents - one) > 1) for one in restated), key=np.count_nonzero)
        if differs.any() and (differs.sum() > 0.02 * np.count_nonzero(cents) or not cents[~differs].any()):
            cause = f"does not agree with “{self.parser.columns[field][0]}”, which is read as the {field}."
            self._ask(column, differs, cause, choices | {f"add_to_{field}": "It is a further prize"} | _UNREAD)

    def _net(self, column: str) -> None:
        """A player never loses more than the stake, and the house never wins more."""
        net, stakes, words = self.rows.values["net"], self.stakes, set(names.words(column))
        bets = (self.events == BET) & (stakes > 0)
        players = np.count_nonzero(bets & (self.rows.missing["net"] | (net == -stakes) | (net > stakes)))
        houses = bets & ((net == stakes) | (net < -stakes))
        named = {"net", "win"} <= words or words & {"house", "ggr", "hold", "revenue", "casino", "operator", "loss"}
        possible = not (bets & (net > stakes)).any() and not words & {"player", "customer"}
        beyond = {"house": bets & (net > stakes), "player": bets & (net < -stakes)}
        for side, other in (("house", "player"), ("player", "house")):
            if self.mapping.answers.get(key_of("net", column)) == side and beyond[side].sum() > 1 + beyond[other].sum():
                self._ask(column, beyond[side], f"cannot be the {side}'s result.", {other: _SIDES[other]}, "net")
        if houses.sum() > players or (possible and 2 * houses.sum() >= players and (named or houses.any())):
            self._ask(column, houses, "could be the player's or the house's result.", _SIDES, "net")

    def _win(self, column: str) -> None:
        wins, stakes, ones = self.wins, self.stakes, self.bets & (self.wins == self.parser.scales[column])
        values = set(map(str.lower, values_of(self.rows.cells.columns[column])))
        choices = {"unread": "It only says whether the play won"}
        if len(values) > 1 and values <= _YES_NO:
            self._ask(column, self.events == BET, "is a flag and not a prize.", choices)
        if ones.sum() >= 3 and values <= {"0", "1", "0.0", "1.0"}:
            choices["prize"] = "Every prize really is 1"
            self._ask(column, ones, "may be a flag and not a prize, since every win is 0 or 1.", choices)
        # Most plays lose, which makes a player's net minus the stake, and the house's the stake.
        bets = (self.events == BET) & (stakes > 0)
        whole = bets & (np.abs(wins) == stakes)
        like_a_net = wins.min(initial=0) < 0 or ((wins <= stakes).all() and (wins % stakes.clip(1)).any())
        if 2 * whole.sum() > bets.sum() > 2 and like_a_net:
            self._ask(column, whole, "is the whole stake on most plays, as a net would be.", _NET | _PRIZE)
        order = np.flatnonzero(self.bets)[np.argsort(self.rows.lanes()[self.bets], kind="stable")]
        own = np.diff(self.rows.lanes()[order]) == 0
        staked, won = (np.diff(money[order])[own] for money in (stakes, wins))
        if len(staked) >= 4 and staked.min() > 0 and won.min() >= 0 and np.count_nonzero(won) > 1:
            self._totals(column, self.bets & (wins > 0), "and the stakes only ever rise, as meters do.")

    def _totals(self, column: str, rows: np.ndarray, cause: str) -> None:
        choices = {"totals": "A row sums up several plays", "plays": "Each row is one play"}
        if self._ask(column, rows, f"{cause} Totals for a period are not plays.", choices, "count") == "totals":
            raise UserError(f"{self.parser.name} holds totals, not plays.", "Export one row for each transaction.")

    def _balance(self, column: str) -> None:
        """From one row to the next, a balance moves by the row's money."""
        rows, usual = self.rows, qualifiers.credit_moment(self.parser.columns, self.mapping)
        at = np.flatnonzero(rows.accepted() & ~rows.missing["credit"])
        at = at[np.lexsort((rows.values["timestamp"][at], rows.lanes()[at]))]
        credit, events, pairs = rows.values["credit"][at], self.events[at], np.diff(rows.lanes()[at]) == 0
        wins = np.where(self.win_rows, np.maximum(self.stakes, self.wins), self.wins)[at] * (events != HAND_PAID_WIN)
        paid = np.where(events == CASH_IN, 1, -1) * self.stakes[at] * ~self.win_rows[at]

        def follows(moment: str = usual, scale: float = 1, wins: np.ndarray = wins) -> np.ndarray:
            after = credit * scale + wins * (moment in ("before", "between")) + paid * (moment == "before")
            return pairs & (np.abs(np.diff(after) - (paid + wins)[1:]) < 0.5)

        def weigh(other: np.ndarray, reading: str, choices: dict[str, str], topic: str, about: str = column) -> None:
            gained, lost = other & ~follows(), follows() & ~other
            if gained.sum() >= max(2, 4 * lost.sum()) and other.sum() >= 0.7 * pairs.sum():
                cause = f"In {self.parser.name}, a balance such as {rows.cell(column, at[gained.argmax() + 1])}"
                self.mapping.ask(f"{cause} follows from the amounts only if {reading}.", key_of(topic, about), choices)

        moments = {moment: f"It is the balance {text}" for moment, text in _MOMENTS.items()}
        if usual != qualifiers.credit_moment(self.parser.columns, Mapping()):  # an answer, which this file may refute
            moments.pop(usual, None)
        for moment, text in _MOMENTS.items():
            weigh(follows(moment), f"it is the balance {text}", moments, "balance")
        for scale, worth in ((scale, self.parser.scales[column] / 100) for scale in (0.01, 100)):
            choices = {f"{worth * scale:g}": f"Multiply the balance by {scale:g}", f"{worth:g}": "Read it as it is"}
            weigh(follows(scale=scale), "one is in cents. If that is the amounts, set their unit", choices, "unit")
        for win in self.parser.columns.get("win", ())[:1]:
            weigh(follows(wins=wins - paid * (wins > 0)), f"“{win}” leaves out the stake", _NET | _PRIZE, "column", win)

    def _rounds(self, column: str) -> None:
        """A value that never repeats, or never for one player, is a round's and not a game's."""
        games = self.rows.ids["game_id"].filter(self.bets).dictionary_decode().to_pylist()
        plays = [(lane, game) for lane, game in zip(self.rows.lanes()[self.bets].tolist(), games, strict=True) if game]
        distinct, lanes = {game for _, game in plays}, {lane for lane, _ in plays}
        never = len(set(plays)) == len(plays) and (len(distinct) == len(plays) or len(plays) >= 3 * len(lanes))
        plain = len(plays) >= 50 and (never or len(distinct) > 0.8 * len(plays))
        likely = len(plays) >= 4 and never and all(sum(map(str.isdigit, game)) >= 3 for game in distinct)
        if (plain or likely) and "game_id" not in self.mapping.columns:
            cause = "hardly ever repeats, so it may be a round and not a game."
            self._ask(column, self.bets, cause, _UNREAD | {"game_id": "It is the game"}, assume=plain)

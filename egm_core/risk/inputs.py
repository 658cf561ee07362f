"""What ratings, screens, card links and tables of players share: a file being read, with its questions and notes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

import pandas as pd
import pyarrow as pa

from egm_core import wording
from egm_core.currency import CURRENCY_CODES
from egm_core.errors import Question, UserError
from egm_core.logs.files.cells import column_text
from egm_core.logs.names import UNDOING, UNREAL, doubtful_status, simplify, words
from egm_core.logs.qualifiers import zone_in
from egm_core.logs.values import zones
from egm_core.logs.values.distinct import matching
from egm_core.logs.values.ids import stand_ins
from egm_core.logs.values.times import ROUNDED, join_times
from egm_core.origins import SIMULATED_PREFIX
from egm_core.tables import columns

NONE = "none"
_NARROW = 9  # columns. In so few, one word among numbers is a slip and no subheading
_QUALIFIERS = ("utc", "local", "cents", "dollars", "euros", "pounds", *map(str.lower, CURRENCY_CODES))
_VOID = UNDOING + r"|^(deleted|survey (preview|test)|spam)$"
_OLD = ("oldcard", "oldcardid", "replacedcard", "previouscard", "oldid", "oldplayerid", "old", "from")
_NEW = ("newcard", "newcardid", "replacementcard", "replacedby", "newid", "newplayerid", "new", "to")
_CARD = ("card", "cardid", "cardnumber", "cardno")
_PLAYER = ("player", "playerid", "person", "personid", "member", "memberid", "patronid", "account", "accountid")


@dataclass
class InputFile:
    rows: pd.DataFrame  # by line
    written: pa.Table  # its cells as they were written, signs and all
    time_zone: str
    mapping: dict[str, str]  # columns by field, as the user named them
    answers: dict[str, str]
    notes: list[str]  # of all that is not taken from it
    # Answers under their question's key and choices, so that one is not taken for a question that has changed.
    settled: dict[str, str] = field(default_factory=dict)

    def ask(self, cause: str, key: str, choices: Mapping[str, str]) -> str:
        """The user's choice. Without one, reading stops with the question."""
        question = f"{key}: {', '.join(choices)}"
        for choice in choices:
            if choice.casefold() == str(self.answers.get(key, self.settled.get(question, ""))).casefold():
                if key not in self.answers:
                    self.notes.append(f"Read with the answer saved for this header, {key}={choice}: {choices[choice]}.")
                self.settled[question] = choice
                return choice
        raise Question(cause, key, choices)

    def match(self, fields: Mapping[str, Iterable[str]]) -> dict[str, str]:
        """Each field's column. A mapping such as `Date+Time` joins two."""
        self.rows = columns.with_joined(self.rows, self.mapping)
        return match(self.rows, fields, self.mapping)

    def join(self, day: str, clock: str) -> str:
        """Add a column of these two together, and return its name."""
        name = f"{day}+{clock}"
        columns.refuse(self.rows[clock], self.rows[clock].isna() & self.rows[day].notna(), "but it needs a time of day")
        joined = join_times(pa.array(columns.texts(self.rows[day])), pa.array(columns.texts(self.rows[clock])))
        self.rows = self.rows.assign(
            **{name: joined.to_pandas().set_axis(self.rows.index).where(self.rows[day].notna())}
        )
        return name

    def unread(self, found: Mapping[str, str]) -> list[str]:
        read = {simplify(part) for name in found.values() for part in (name, *name.split("+"))}
        return [name for name in self.rows if simplify(name) not in read]

    def example(self, name: str) -> str:
        """A column with its first value, as a message names it."""
        filled = columns.texts(self.rows[name]).dropna()
        return f"{name} (“{filled.iloc[0]}” on line {filled.index[0]:,})" if len(filled) else name

    def leave_out(self, marked: pd.Series, why: str) -> None:
        if marked.all():
            raise UserError(f"No row is left without those {why}.")
        if marked.any():
            first = self.rows.index[marked][0]
            self.notes.append(f"Left out {wording.count(int(marked.sum()), 'row')} {why}, from line {first:,}.")
            self.rows = self.rows[~marked]

    def leave_out_subheadings(self) -> None:
        """Survey tools write each question, and Qualtrics its own name for it, in rows below the header."""
        first = self.rows[:50].astype("str")
        tagged = first[:2].apply(lambda column: column.str.startswith('{"ImportId"')).any(axis=1).to_numpy()
        count = int(tagged.argmax()) + 1 if tagged.any() else 0
        values = first.apply(lambda column: column.str.contains(r"\d") & ~column.str.contains(r"[^\W\d]{4}"))
        measured = (values[1:] | first[1:].isna()).all() & values[1:].any()
        labels = first.iloc[0][measured].notna() & ~values.iloc[0][measured]
        if not count and labels.all() and len(labels) >= (1 if first.shape[1] > _NARROW else 2):
            count = 1
        self.leave_out(pd.Series(self.rows.index.isin(first.index[:count]), self.rows.index), "of subheadings")

    def leave_out_void(self, found: Mapping[str, str]) -> None:
        """Ask about the rows that an unread column calls void."""
        for name in self.unread(found):
            is_flag = re.fullmatch(_VOID, re.sub("^is | flag$", "", " ".join(words(name))))
            if not is_flag and self.rows[name].dtype != "str":
                continue
            column = columns.texts(self.rows[name])
            said = partial(doubtful_status, "void", alone=True) if is_flag else re.compile(f"{_VOID}|{UNREAL}$").match
            if (void := column.isin(list(filter(said, column.dropna().unique())))).any():
                cause = f"{name} is “{column[void].iloc[0]}” on line {column.index[void][0]:,}. Do such rows count?"
                if self.ask(cause, "void", {"skip": "Leave them out", "count": "Count them"}) == "skip":
                    self.leave_out(void, f"that {name} marks as “{column[void].iloc[0]}”")

    def leave_out_stand_ins(self, name: str) -> None:
        """Ask about the cards that may be many people's play."""
        for card in stand_ins(pa.array(columns.texts(self.rows[name]).dropna().unique().tolist(), pa.string())):
            marked = columns.texts(self.rows[name]) == card
            cause = f"{name} is “{card}” on line {marked.idxmax():,}, which may stand for play without a card."
            choices = {"nobody": "It stands for no card: leave those rows out", "person": "It is a person"}
            if self.ask(cause, f"card:{card}", choices) == "nobody":
                self.leave_out(marked, f"with “{card}” for no card")

    def zone_of(self, name: str) -> str:
        zone = zone_in(name) or self.time_zone
        if not zone_in(name) and (places := zones.places(words(name))):
            choices = {zone: f"That of the workspace, {zone}"} | places
            zone = self.ask(f"Whose clock shows {self.example(name)}?", "clock", choices)
        if zone[0] in "+-" and not (zone.endswith("00") and -1200 <= int(zone) <= 1400):
            raise UserError(f"The offset in {name} cannot be applied.", "Name the zone, as in Start (Asia/Kolkata).")
        return f"Etc/GMT{-int(zone[:3]):+}" if zone[0] in "+-" else zone  # such names have the sign turned

    def times(self, name: str) -> pd.Series:
        zone, order = self.zone_of(name), self.answers.get("date_order")
        if name in self.written.column_names and matching(column_text(self.written[name]).fill_null(""), ROUNDED).any():
            raise UserError(f"A spreadsheet has rounded the times in {self.example(name)}.", "Export them again.")
        short = [word.upper() for word in words(name)[1:] if re.fullmatch("[a-z]{1,2}[sd]t|[cew]et", word)]
        if offsets := {offset: text for word in short for offset, text in zones.meanings(word).items()}:
            choices = {"local": f"That of the workspace, {zone}", **offsets}
            if (offset := self.ask(f"Whose clock shows {self.example(name)}?", "clock", choices)) != "local":
                ahead = datetime.strptime(offset, "%z").utcoffset()
                return columns.times(self.rows[name], "UTC", order, self.answers) - ahead
        return columns.times(self.rows[name], zone, order, self.answers)

    def closing_times(self, name: str) -> pd.Series:
        """Times at which windows end."""
        return columns.closing_times(self.rows[name], self.zone_of(name), self.answers.get("date_order"), self.answers)

    def refuse_future(self, name: str, times: pd.Series, cards: pd.Series) -> None:
        """One such slip would move the day of scoring, or make a model look young."""
        ahead = times > pd.Timestamp.now("UTC") + pd.Timedelta(days=2)
        columns.refuse(self.rows[name], ahead & ~cards.str.startswith(SIMULATED_PREFIX), "which is in the future")


def match(table: pd.DataFrame, fields: Mapping[str, Iterable[str]], given: Mapping[str, str]) -> dict[str, str]:
    """As `columns.match`, where a usual name may end in a unit or a zone. The readers heed those."""
    ends = ["", *(end for end in _QUALIFIERS if any(simplify(name).endswith(end) for name in table))]
    return columns.match(table, {one: [name + end for name in fields[one] for end in ends] for one in fields}, given)


def read_links(file: InputFile) -> pd.DataFrame:
    """Pairs of `card` and `player` from a table of old and new cards, or of cards and players."""
    for left, right in ((_OLD, _NEW), (_CARD, _PLAYER)):
        card, player = columns.find(file.rows, left), columns.find(file.rows, right)
        if card and player:
            file.leave_out_void({"card": card, "player": player})
            cards, players = columns.identifiers(file.rows[card]), columns.identifiers(file.rows[player])
            return pd.DataFrame({"card": cards, "player": players})[cards != players]
    raise UserError(
        "A table of card links needs the columns old_card and new_card, or card_id and player_id. "
        f"This one has: {', '.join(file.rows.columns)}."
    )


def resolve_links(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each card with the id at the end of its chain of replacements."""
    pairs = pairs.drop_duplicates()
    twice = pairs[pairs["card"].duplicated(keep=False)]
    leads_to = dict(zip(pairs["card"], pairs["player"], strict=True))

    def last(card: str) -> str:
        passed = {card}
        while card in leads_to:
            card = leads_to[card]
            if card in passed:
                raise UserError(f"The links of card {card} go round in a circle.", "Remove one of them.")
            passed.add(card)
        return card

    for card, player in zip(twice["card"], twice["player"], strict=True):
        if last(player) != last(card):
            raise UserError(f"Card {card} is linked to two players, {player} and {leads_to[card]}.", "Remove one link.")
    return pd.DataFrame({"card": list(leads_to), "player": [last(card) for card in leads_to]}, dtype="str")

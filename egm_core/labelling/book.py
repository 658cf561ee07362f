"""Who gave which session which label. The state is the journal's entries applied in order, less those undone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypedDict

import pandas as pd

from egm_core import wording
from egm_core.errors import UserError
from egm_core.personae.persona import NAME_LENGTH, NOISE, checked_name, checked_text, name_key

UNSURE = "Unsure"
_DOUBTS = {"unsure", "not sure", "?"}
CHANGED_FROM = 0.25  # a session that has gained or lost this share of its transactions is not what was labelled

Standing = Literal["current", "changed", "weak", "gone"]


class Vote(NamedTuple):
    session_id: int
    labeller: str
    label: str
    transactions: int  # how many the session had then, or 0 if that is not known
    blind: bool | None  # to the cluster and to other labellers. None for an imported label


class Deed(TypedDict, total=False):
    """One entry of the journal."""

    votes: list[Vote]
    drawn: list[int]  # sessions that were drawn at random
    settled: list[Vote]
    reopened: int  # a session whose settlement is withdrawn
    described: dict[str, str]
    renamed: tuple[str, str]
    file: str
    undoes: int


@dataclass
class LabelBook:
    votes: dict[tuple[int, str], Vote] = field(default_factory=dict)  # by session and labeller: the last one counts
    settled: dict[int, Vote] = field(default_factory=dict)
    drawn: set[int] = field(default_factory=set)
    codebook: dict[str, str] = field(default_factory=dict)  # each label with its description, oldest first
    in_force: dict[int, Deed] = field(default_factory=dict)  # the entries that can be undone

    @classmethod
    def of(cls, entries: Iterable[tuple[int, Deed]]) -> "LabelBook":
        book, deeds = cls(), dict(entries)
        undone = {deed.get("undoes") for deed in deeds.values()}
        labels, labellers = Spellings([UNSURE]), Spellings()
        for number, deed in deeds.items():
            if number not in undone and "undoes" not in deed:
                book._apply(deed, labels, labellers)
                book.in_force[number] = deed
        return book

    def _apply(self, deed: Deed, labels: "Spellings", labellers: "Spellings") -> None:
        def spelled(session: int, labeller: str, label: str, transactions: int, blind: bool | None) -> Vote:
            if labels[label] != UNSURE:
                self.codebook.setdefault(labels[label], "")
            return Vote(session, labellers[labeller], labels[label], transactions, blind)

        self.drawn.update(deed.get("drawn", ()))
        self.codebook |= {labels[label]: text for label, text in deed.get("described", {}).items()}
        self.votes |= {vote[:2]: vote for vote in (spelled(*one) for one in deed.get("votes", ()))}
        self.settled |= {vote.session_id: vote for vote in (spelled(*one) for one in deed.get("settled", ()))}
        self.settled.pop(deed.get("reopened", 0), None)
        if "renamed" in deed:
            old = labels[deed["renamed"][0]]
            labels.forget(old)
            self._rename(old, labels[deed["renamed"][1]])

    def _rename(self, old: str, new: str) -> None:
        def moved(vote: Vote) -> Vote:
            return vote._replace(label=new) if vote.label == old else vote

        text = self.codebook.get(new) or self.codebook.get(old, "")
        self.codebook = {new if label == old else label: words for label, words in self.codebook.items()} | {new: text}
        self.votes = {key: moved(vote) for key, vote in self.votes.items()}
        self.settled = {key: moved(vote) for key, vote in self.settled.items()}

    def labellers(self) -> Counter[str]:
        """How many sessions each has labelled."""
        return Counter(labeller for _, labeller in self.votes)

    def table(self, sessions: pd.DataFrame) -> pd.DataFrame:
        """Every vote and settlement, with whether it is `settled`, its session `drawn`, and its `standing`.

        `sessions` has `transactions` and `weak`, by `session_id`.
        """
        rows = pd.DataFrame([*self.votes.values(), *self.settled.values()], columns=list(Vote._fields))
        rows = rows.astype({"session_id": "int64", "transactions": "int64"})
        now, then = sessions.reindex(rows["session_id"]).reset_index(), rows["transactions"]
        changed = (then > 0) & ((now["transactions"] - then).abs() > CHANGED_FROM * then)
        standing = pd.Series("current", rows.index).mask(changed, "changed").mask(now["weak"].eq(True), "weak")
        return rows.assign(
            settled=rows.index >= len(self.votes),
            drawn=rows["session_id"].isin(self.drawn),
            standing=standing.mask(now["transactions"].isna(), "gone"),
        )


class Spellings(dict[str, str]):
    """Gives the first spelling of a name, whatever its case and spaces."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._first = {name_key(name): name for name in names}

    def __missing__(self, name: str) -> str:
        return self.setdefault(name, self._first.setdefault(name_key(name), name))

    def forget(self, name: str) -> None:
        del self._first[name_key(name)]
        self.clear()


def verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """By session, from its current rows of `LabelBook.table`: its `label`, and `how` it came by that or has none.

    A settlement decides, and otherwise the label that most labellers gave. "Unsure" is no vote.
    """
    said: dict[int, Counter[str]] = {}
    settled = {}
    current = table.loc[table["standing"] == "current", ["session_id", "label", "settled"]]
    for session, label, settles in zip(*(current[name].tolist() for name in current), strict=True):
        votes = said.setdefault(session, Counter())
        if settles:
            settled[session] = label
        elif label != UNSURE:
            votes[label] += 1

    def verdict(session: int) -> tuple[str | None, str]:
        top = said[session].most_common(2)
        if session in settled:
            return (None, "unsure") if settled[session] == UNSURE else (settled[session], "settled")
        if len(top) < 2:
            return (top[0][0], "agreed") if top else (None, "unsure")
        return (top[0][0], "majority") if top[0][1] > top[1][1] else (None, "tied")

    return pd.DataFrame(map(verdict, said), pd.Index(said, "int64", name="session_id"), ["label", "how"])


def describe_deed(deed: Deed) -> str:
    """An import, or a change to the codebook."""
    if "file" in deed:
        return f"Imported {wording.count(len(deed['votes']) + len(deed['settled']), 'label')} from {deed['file']}."
    if "renamed" in deed:
        return "Renamed “{}” to “{}”.".format(*deed["renamed"])
    return f"Described {', '.join(deed['described'])}."


def checked_label(label: str) -> str:
    """The label as it is stored. It must do as a persona's name."""
    return UNSURE if name_key(label) in _DOUBTS else checked_name(label, NOISE)


def checked_labeller(name: str) -> str:
    if not name_key(name := " ".join(checked_text(name, "A labeller's name", 4 * NAME_LENGTH).split())):
        raise UserError("A labeller needs a name.")
    return name

"""Whether the rejected rows are many, or all of one sort, so that the rest would mislead."""

from collections import Counter

import numpy as np

from egm_core import wording
from egm_core.errors import UserError
from egm_core.logs import names
from egm_core.logs.mapping import key_of
from egm_core.logs.parsing import IGNORED, NEGATIVE_PRIZE, UNKNOWN, UNREAD_TIME, Parser, Rows
from egm_core.logs.schema import BET, Batch


class RejectChecks:
    def __init__(self, parser: Parser) -> None:
        self.parser, self.columns, self.sums = parser, parser.columns, Counter[str]()
        self.counts: Counter[tuple[str, str]] = Counter()  # by reason and the column at fault
        self.examples: dict[str, tuple[str, str]] = {}  # reason -> a value, and its cell
        self.sorts: dict[str, str] = {}  # reason -> what its rows share, and no accepted row has
        self.paying: set[str] = set()  # the reasons that name an unknown event with money
        self.chosen: Counter[str] = Counter()  # by reason, the rows that the mapping sets aside

    def add(self, rows: Rows, batch: Batch) -> None:
        winners = int(np.count_nonzero(batch.rows["win"])) if "win" in batch.rows.column_names else 0
        bets = int(np.count_nonzero(batch.rows["event"].to_numpy() == BET))
        self.sums.update(rows=len(batch.rows) + len(batch.rejects), kept=len(batch.rows), winners=winners, bets=bets)
        for line, reason, text in rows.cells.rejects:
            self.counts[reason, ""] += 1
            self.examples.setdefault(reason, (text, f"“{text[:80]}” on line {line:,}"))
        for fault, (reason, column) in enumerate(rows.reasons):
            if not fault or not len(at := np.flatnonzero((rows.faults == fault) & (rows.values["event"] != IGNORED))):
                continue
            if not column:
                self.chosen[reason] += len(at)
                self.examples.setdefault(reason, ("", rows.cell(self.columns["amount"][0], at[0])))
            else:
                self.counts[reason, column] += len(at)
                self.examples.setdefault(reason, (rows.text(column, at[0]), rows.cell(column, at[0])))
                if rows.values["event"][at[0]] == UNKNOWN and rows.values["amount"][at].any():
                    self.paying.add(reason)
                if len(at) >= 3 and len(batch.rows) and (sort := self._sort(rows, at)):
                    self.sorts.setdefault(reason, f" That is every row like {sort}.")

    def check(self) -> None:
        rows, prizes = self.sums["rows"], self.parser.prizes
        for (reason, column), count in self.counts.most_common():
            if reason in self.paying and not prizes and not self.sums["winners"]:
                self.sorts[reason] = " No other row is a win."
            if column in prizes and count >= 2 and self.sums["kept"] and self.sums["winners"] in (0, self.sums["bets"]):
                self.sorts[reason] = f" That may be every {'losing' if self.sums['winners'] else 'winning'} play."
            many = count >= max(5, rows / (100 if column in prizes else 5))
            if many or reason in self.sorts or not self.sums["kept"]:
                cause = f"In {self.parser.name}, {count:,} of {wording.count(rows, 'row')} would be rejected, such as"
                cause += f" {self.examples[reason][1]}. {reason}.{self.sorts.get(reason, '')}"
                self._ask(cause, reason, column, column in prizes)

    def check_chosen(self) -> None:
        """A choice made for a few rows of one file may take most of the next. Only a whole file shows that."""
        count, rows, kept = self.chosen.total(), self.sums["rows"], self.sums["kept"]
        if 2 * count > rows and (count >= 3 or not kept):
            reason = self.chosen.most_common(1)[0][0]
            cause = f"In {self.parser.name}, the mapping sets aside {count:,} of {wording.count(rows, 'row')}, such as"
            cause += f" that with {self.examples[reason][1]}. {reason}. If that is not meant, change the mapping."
            key = key_of("rejects", reason.removeprefix("The "), "most" if kept else "all")
            self.parser.mapping.ask(cause, key, {"reject": "Set those rows aside"}, "--fresh")

    def _sort(self, rows: Rows, at: np.ndarray) -> str:
        traits = {name: ids.indices.fill_null(-1).to_numpy() for name, ids in rows.ids.items() if name != "player_id"}
        if "event" in self.columns and (rows.values["amount"][at].any() or rows.values["event"][at].min() < UNKNOWN):
            traits["event"] = rows.values["event"]  # unless they are unknown events with no money, which skew nothing
        for name, codes in traits.items():
            code, count = Counter(codes[at].tolist()).most_common(1)[0]
            if code >= 0 and count >= 0.8 * len(at) and code not in codes[rows.faults == 0]:
                return rows.cell(self.columns[name][-1], at[np.argmax(codes[at] == code)])
        return ""

    def _ask(self, cause: str, reason: str, column: str, is_prize: bool) -> None:
        # A saved answer excuses neither another fault in the column nor the loss of most rows.
        most = ["most"] * (2 * self.counts[reason, column] > self.sums["rows"])
        key = key_of("rejects", *filter(None, [column]), reason.removeprefix("The "), *most)
        value, choices, option = self.examples[reason][0], {}, ""
        if column in self.columns.get("event", ()) and value:
            others = [names.event_word(self.examples[one][0], {}) for one, at in self.counts if at == column]
            cause += f" The unknown words are: {', '.join(others[:12])}." * (len(others) > 1)
            key, choices, option = key_of("event", names.event_word(value, {})), names.MEANINGS, "--event WORD=EVENT"
        elif reason == UNREAD_TIME:
            cause, option = f"{cause} If that is a time, give its format.", "--time-format FORMAT"
        elif reason == NEGATIVE_PRIZE and "win" in self.columns:
            key, choices = key_of("column", column), {"net": "It is the prize less the stake: read it as the net"}
        elif "fraction" in reason:
            key, choices = key_of("rejects", column), {"round": "Round to the cent"}
            option = "--round-cents or --unit VALUE"
        elif is_prize and "not a number" in reason:
            key, choices = key_of("value", column, value), {"empty": f"“{value[:40]}” means that the play lost"}
        if not self.sums["kept"] and not choices:
            raise UserError(cause, "Nothing was imported.", option=option)
        self.parser.mapping.ask(cause, key, choices | {"reject": "Set those rows aside"}, option)

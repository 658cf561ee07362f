"""Hold a session to its rules while it is played."""

from collections.abc import Iterator, Mapping
from typing import Any

from egm_core.early.following import Row, Session
from egm_core.logs.schema import BET, BONUS, CASH_IN
from egm_core.outreach.clock import night_seconds
from egm_core.outreach.rules import BREAK_SECONDS, Rule
from egm_core.risk.play import HOUR
from egm_core.sessions.features import CENTS, SECOND


class Watch:
    """For `early.following.Floor`. A session raises each rule's alert once, as soon as it passes the limit."""

    def __init__(self, rules: Mapping[str, Rule], zone: str) -> None:
        self.rules, self.zone = rules, zone
        self.at_night = any(rule.measure == "night_hours" for rule in rules.values())

    def __call__(self, session: Session, row: Row, gives_wins: bool) -> Iterator[dict[str, Any]]:
        """Take the row that follows `session.last`."""
        tally = session.tally
        before, now = session.last.timestamp / SECOND, row.timestamp / SECOND
        played = max(now - before, 0) if now - before < BREAK_SECONDS else None
        stake = row.amount / CENTS if row.event in (BET, BONUS) else 0
        steps = {
            "hours": (played or 0) / HOUR,
            "unbroken_hours": -tally.get("unbroken_hours", 0) if played is None else played / HOUR,
            "night_hours": float(night_seconds(before, now, self.zone)) / HOUR if played and self.at_night else 0,
            "wagered": stake,
            "net_loss": stake - row.win / CENTS,
            "refills": int(row.event == CASH_IN and session.transactions > 0),
        }
        for measure, step in steps.items():
            tally[measure] = tally.get(measure, 0) + step
        for name, rule in self.rules.items():
            value = round(tally[rule.measure], 6)
            if value > rule.above and f"raised {name}" not in tally and (gives_wins or rule.measure != "net_loss"):
                tally[f"raised {name}"] = 1
                yield {"rule": name, "value": value, "reason": rule.reason(value)}

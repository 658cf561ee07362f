"""A workspace's one currency: what its files show, narrowed by what the user has set."""

from collections.abc import Iterable
from dataclasses import dataclass

from egm_core.currency import CURRENCIES, sign_of, size_of
from egm_core.errors import UserError
from egm_core.results.ledger import imports_of
from egm_core.risk.summary import rated_in
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

TOPIC = "currency"
_NATIONAL = CURRENCIES.keys() - {"BTC"}
_PARTS = {10**3: "m", 10**6: "µ", 10**8: "sat"}  # by the unit of the imports
Evidence = tuple[str, Iterable[str]]  # what says something of the currency, and the codes that it allows


@dataclass(frozen=True)
class Currency:
    codes: frozenset[str]  # those that it may be; none if nothing is known
    part: str = ""  # of a coin that is counted in thousandths or less

    @property
    def code(self) -> str | None:
        return min(self.codes) if len(self.codes) == 1 else None

    @property
    def sign(self) -> str:
        return self.part + sign_of(self.codes)

    @property
    def size(self) -> int:
        """What a default that is a sum of dollars is multiplied by."""
        return size_of(self.codes)


def currency_of(workspace: Workspace) -> Currency:
    codes = frozenset[str]()
    for _, allowed in _evidence(workspace):
        codes = codes.intersection(allowed) or codes or frozenset(allowed)
    imports = imports_of(workspace.latest(kinds.LEDGER)) if codes and not codes & _NATIONAL else []
    units = {one.params["details"].get("mapping", {}).get("unit", 1) for one in imports}
    return Currency(codes, _PARTS.get(units.pop(), "") if len(units) == 1 else "")


def require_one_currency(workspace: Workspace, new: Iterable[Evidence], without: str = "") -> None:
    """Refuse what cannot be in the currency of all else. The kind or topic `without` is being replaced."""
    seen = {frozenset(codes): name for name, codes in _evidence(workspace, without)}
    for name, codes in new:
        allowed = frozenset(codes)
        for other, source in seen.items():
            if allowed and other and allowed.isdisjoint(other):
                ours, theirs = (Currency(one).code or sign_of(one) for one in (allowed, other))
                raise UserError(
                    f"{name} is in {ours}, but {source} is in {theirs}.",
                    "Two currencies cannot be added up: give each its own workspace.",
                )
        seen[allowed] = name


def _evidence(workspace: Workspace, without: str = "") -> list[Evidence]:
    imports = imports_of(workspace.latest(kinds.LEDGER))
    found: list[Evidence] = [(one.params["name"], one.params["details"].get("currencies", [])) for one in imports]
    if without != kinds.RISK_RATINGS and (ratings := workspace.latest(kinds.RISK_RATINGS)):
        found.append((ratings.params["file"], rated_in(ratings.summary)))
    if without != TOPIC:
        found += [("the workspace's setting", [entry.payload["code"]]) for entry in workspace.journal(TOPIC)[-1:]]
    return found

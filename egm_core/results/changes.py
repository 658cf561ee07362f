"""How far back the logs that came after a set of sessions have changed its play."""

from egm_core.ledger.lanes import EVERYTHING
from egm_core.ledger.layers import Layers
from egm_core.results.sessions import Sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult


def first_change(earlier: Sessions, later: Sessions) -> int | None:
    """The earliest start of a session or stretch that differs, in microseconds, if one set continues the other."""
    if earlier not in later.chain():
        return None
    ledgers = earlier.source(kinds.LEDGER), later.source(kinds.LEDGER)
    return min(_first("sessions", earlier, later), _first("stretches", *ledgers))


def _first(table: str, earlier: AnyResult, later: AnyResult) -> int:
    newer = later.chain()[len(earlier.chain()) :]
    return int(Layers(table, [one.files for one in newer]).touched(EVERYTHING).first_in(EVERYTHING))

"""How far back the logs that came after a set of sessions have changed its play."""

from egm_core.ledger.lanes import EVERYTHING, Window
from egm_core.ledger.layers import Layers
from egm_core.results.sessions import Sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult


def first_change(earlier: Sessions, later: Sessions) -> int | None:
    """The earliest start of a session or stretch that differs, in microseconds, if one set continues the other."""
    if earlier not in later.chain():
        return None
    ledgers = earlier.source(kinds.LEDGER), later.source(kinds.LEDGER)
    windows = touched("sessions", earlier, later), touched("stretches", *ledgers)
    return min(int(window.first_in(EVERYTHING)) for window in windows)


def touched(table: str, earlier: AnyResult, later: AnyResult) -> Window:
    """The lanes of a table that the layers after one result, up to another, change: each from its first change."""
    return Layers(table, [one.files for one in later.chain()[len(earlier.chain()) :]]).touched(EVERYTHING)

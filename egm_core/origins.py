"""Whether data is of simulated or of real play."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

SIMULATED, REAL = "simulated", "real"

# The simulator names its machines and players so, which marks their data wherever it travels.
SIMULATED_PREFIX = "SIM-"


def origins_of(names: Iterable[object]) -> frozenset[str]:
    """What these names of machines or players are of: SIMULATED, REAL or both."""
    return frozenset(SIMULATED if str(name).startswith(SIMULATED_PREFIX) else REAL for name in names)


def origins_in(names: "pa.Table") -> frozenset[str]:
    """What a log is of, by the `name` of each `field`: its machines tell, or else its players."""
    fields = names.to_pandas().groupby("field")["name"]
    return origins_of(fields.get_group("machine_id" if "machine_id" in fields.groups else "player_id"))


def origin_mark(origins: frozenset[str]) -> str:
    """The words that go with figures of these origins. Real play has none."""
    if SIMULATED not in origins:
        return ""
    return (
        "Partly simulated: real and simulated play are mixed" if REAL in origins else "Simulated data: no real players"
    )

"""Features that are not stored with a session, since they need more than its totals. See `results.features`."""

from egm_core.sessions.curves import CURVE_FEATURES
from egm_core.sessions.features import Feature
from egm_core.sessions.players import PLAYER_FEATURES

DERIVED: dict[str, Feature] = {**PLAYER_FEATURES, **CURVE_FEATURES}

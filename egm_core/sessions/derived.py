"""Features that are not stored with a session, since they need more than its totals. See `results.features`."""

from egm_core.sessions.features import Feature

DERIVED: dict[str, Feature] = {}

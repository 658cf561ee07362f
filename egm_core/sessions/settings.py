"""The thresholds of the session rule and of the weak-session rules."""

from collections.abc import Mapping
from typing import Any

from egm_core.errors import UserError
from egm_core.parameters import Parameter, resolve

IDLE_WITH_CASH, IDLE_WITHOUT_CASH = 180.0, 300.0
YEAR = 365 * 86_400

# fmt: off
THRESHOLDS = (
    Parameter("idle_seconds", "Idle seconds", float, None,
              "A longer gap ends a session that has run out of credit. Default: 180, or 300 in a log with no "
              "cash rows, where any longer gap ends it.", 0, YEAR),
    Parameter("min_credit", "Min credit, $", float, 1.0,
              "Less credit than this counts as run out. The default is more in a currency such as the yen.", 0, 1e9),
)

# reason -> its switch, then its thresholds. A session gets the first reason that applies.
WEAK_RULES = {
    "mostly_idle": (
        Parameter("mostly_idle", "Mostly idle", bool, True, "Leave out sessions that are mostly pauses."),
        Parameter("pause_seconds", "A pause is over, s", float, 60.0, "A longer gap is a pause.", 0, YEAR),
        Parameter("idle_share", "Largest share paused", float, 0.5, "The most of a session that may be pauses.", 0, 1),
    ),
    "handover": (
        Parameter("handover", "Possible handover", bool, True,
                  "Leave out sessions with a long pause on little credit: another person may have taken over."),
        Parameter("handover_seconds", "Handover pause over, s", float, 240.0, "The pause that suggests a handover.",
                  0, YEAR),
        Parameter("handover_credit", "Handover credit under, $", float, 1.2, "The credit that suggests a handover.",
                  0, 1e9),
    ),
    "too_long": (
        Parameter("too_long", "Too long", bool, True, "Leave out sessions too long for one person."),
        Parameter("max_hours", "Longest session, h", float, 24.0, "The longest believable session.", 0, 24 * 365),
    ),
    "no_play": (Parameter("no_play", "No play", bool, True, "Leave out sessions with no bet or bonus game."),),
    "unfinished": (
        Parameter("unfinished", "Unfinished", bool, True, "Leave out sessions still holding credit at the log's end."),
    ),
}
# fmt: on

WEAK_REASONS = {reason: parameters[0].label for reason, parameters in WEAK_RULES.items()}
CREDITS = "min_credit", "handover_credit"
SETTINGS = (*THRESHOLDS, *(parameter for parameters in WEAK_RULES.values() for parameter in parameters))


def credit_defaults(size: int) -> dict[str, Any]:
    """The thresholds that are sums of money, for a currency of that `size`."""
    return {one.name: one.default * size for one in SETTINGS if one.name in CREDITS}


def settings_for(cash: bool, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting, checked, for a log with or without cash rows."""
    settings = resolve(SETTINGS, given)
    if settings["idle_seconds"] is None:
        settings["idle_seconds"] = IDLE_WITH_CASH if cash else IDLE_WITHOUT_CASH
    for name in CREDITS:
        if abs(settings[name] - round(settings[name], 2)) > 1e-9:
            raise UserError(f"Credit is counted in cents, so {settings[name]:g} cannot be a threshold.")
    return settings

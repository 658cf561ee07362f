"""The settings of markers, samples and models. Widgets and command options both come from here."""

from egm_core.parameters import SEED, Parameter

LARGE_LOSS = 200.0  # in dollars, or a currency of their size

# fmt: off
MARKER_SETTINGS = (
    Parameter("window_months", "Window, months", int, 12,
              "Markers cover this many months before the screen or the scoring date.", 1, 60),
    Parameter("half_life_months", "Half-life, months", float, 3.0,
              "Play this much older counts half as much, so that scores follow a lasting change. "
              "0 counts all play alike.", 0, 60),
    Parameter("fixed_loss", "Large loss, $", float, None,
              "A day's loss of this much or more is large, for chasing by the first definition. "
              f"Default: {LARGE_LOSS:g}, or more in a currency such as the yen.", 0.01),
    Parameter("loss_multiple", "Unusual loss, times the usual", float, 2.0,
              "A day's loss of this many times the player's earlier losses is unusual, for the second.", 1),
    Parameter("return_hours", "Quick return, hours", float, 36.0,
              "A player who is back within this time has returned within a day or so.", 1, 168),
)

SAMPLING = Parameter(
    "sampling", "How the sample was drawn", str, None,
    "Whether the screened players were picked at random or came forward themselves.",
    choices={"random": "At random", "self-selected": "Self-selected"},
)
PREVALENCE = Parameter(
    "prevalence", "Prevalence", float, None,
    "The share of regular players who would screen positive, such as 0.1. The sample is weighted to it. "
    "Needed for a self-selected sample.", 0.001, 0.999,
)
CONFIDENCE = Parameter(
    "confidence", "Confidence level", float, None,
    "The share of flagged players who must screen positive, such as 0.75. By default 0.5, or more where over a "
    "quarter of all players screen positive.", 0.05, 0.99,
)
MIN_SESSIONS = Parameter(
    "min_sessions", "Minimum sessions", int, 10, "Players with fewer sessions in the window get no score.", 1
)

MODEL_SETTINGS = (
    SAMPLING,
    PREVALENCE,
    MIN_SESSIONS,
    CONFIDENCE,
    Parameter("cutoff", "PGSI cut-off", int, 8,
              "A PGSI total of this or more is a positive screen. Studies also cut at 3 or 5.", 1, 27),
    Parameter("model", "Model", str, "best", "The kind of model. The best is judged on training players alone.",
              choices={"best": "The better of the two", "logistic": "Logistic regression",
                       "boosting": "Gradient boosting"}),
    Parameter("review_months", "Review after, months", int, 36,
              "The model is due for review this long after its newest screen.", 1, 36),
    Parameter("exclude_shared", "Leave out possibly shared cards", bool, False,
              "Do not train or test on players whose card was in play on two machines at once."),
    SEED,
)

DATE_ORDER = Parameter(
    "date_order", "Order of dates", str, None, "How to read a date such as 03/04/2025, if the file leaves it open.",
    choices={"dmy": "Day first", "mdy": "Month first"},
)
SOURCE = Parameter(
    "source", "Play from", str, None, "Where play comes from, in a workspace that has both.",
    choices={"sessions": "Carded sessions", "ratings": "Player ratings"},
)

SIMULATION_SETTINGS = (
    Parameter("players", "Players", int, 2_000, "How many players there are.", 50, 200_000),
    Parameter("months", "Months", int, 14, "How long they play. The screens fall in the last two months.", 3, 60),
    SEED,
)
# fmt: on

"""The one table of classifiers and of training's settings. Widgets, command options and results all read it."""

from collections.abc import Iterable
from dataclasses import dataclass

from egm_core.errors import UserError
from egm_core.parameters import SEED, Parameter


@dataclass(frozen=True)
class Model:
    label: str
    explanation: str
    network: bool = False


MODELS = {
    "knn": Model("KNN", "Votes among the most similar training sessions."),
    "tree": Model("Decision tree", "One chain of yes-or-no questions, which can be read."),
    "forest": Model("Random forest", "The average of many trees."),
    "perceptron": Model("Perceptron", "One weighted sum of the features for each persona."),
    "mclstm": Model("MCLSTM", "The thesis's network, on game, stake, time between rows and credit.", True),
    "mclstm-plus": Model("MCLSTM+", "The same network, also given wins, event types and running summaries.", True),
}
CLASSIC = tuple(name for name, model in MODELS.items() if not model.network)
NETWORKS = tuple(name for name, model in MODELS.items() if model.network)
BASELINE = "majority"
EQUAL = "-equal"  # after a network's name: trained on the forest's sessions alone

COUNTS = (20, 40, 60, 80)
THESIS_COUNT = 40
MOST_COUNTS = 12
COUNT = Parameter("transactions", "A transaction count", int, None, "Transactions seen before answering.", 5, 400)

# The test sessions that a figure is about.
SCOPES = {"in_play": "Still in play", "all": "All sessions"}
SUFFIXES = {"all": "", "in_play": "_in_play"}  # of its key in a row of results

# fmt: off
SETTINGS = (
    Parameter("latest_weeks", "Test on the latest weeks", int, None,
              "Test only on this many weeks at the end of the log, and train only on the time before.", 1, 520),
    Parameter("classic_sessions", "Training sessions for classic models", int, None,
              "At most this many. Default: 30,000, or 120,000 beside a network.", 100, 1_000_000),
    Parameter("epochs", "Epochs for a network", float, None,
              "At most so many passes over the sessions. Default: from 40 for few sessions to 2 for many.", 0.01, 200),
    SEED,
)
CONFIDENCE = Parameter("confidence", "Confidence", float, None,
                       "The probability that a persona must reach. Default: as chosen in training.", 0.05, 1)
STEADY = Parameter("steady", "Checks in a row", int, None,
                   "How many checks in a row must agree. Default: as chosen in training.", 1, 3)
# fmt: on


def label(name: str) -> str:
    if name == BASELINE:
        return "Commonest persona"
    return MODELS[name.removesuffix(EQUAL)].label + (", equal size" if name.endswith(EQUAL) else "")


def check_models(names: Iterable[str] | None) -> list[str]:
    """The names in the table's order; the classic models if none is given."""
    wanted = set(names or CLASSIC)
    if unknown := wanted - set(MODELS):
        raise UserError(f"There is no model {min(unknown)}. The models are: {', '.join(MODELS)}.")
    return [name for name in MODELS if name in wanted]


def check_counts(counts: Iterable[int] | None) -> list[int]:
    checked = sorted({COUNT.check(count) for count in counts or COUNTS})
    if len(checked) > MOST_COUNTS:
        raise UserError(f"Give at most {MOST_COUNTS} transaction counts, not {len(checked)}.")
    return checked


def reference_count(counts: Iterable[int]) -> int:
    """The count at which single comparisons are made: the thesis's, or the nearest to it."""
    return min(counts, key=lambda count: abs(count - THESIS_COUNT))

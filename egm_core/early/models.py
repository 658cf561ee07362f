"""The one table of classifiers and of training's settings. Widgets, command options and results all read it."""

import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from egm_core.errors import UserError
from egm_core.parameters import SEED, Parameter

if TYPE_CHECKING:
    from egm_core.early.classic import Classifier

WIDTHS = (5, 3, 3)  # of a network's convolutions, in transactions


@dataclass(frozen=True)
class Model:
    """A classic model names its `estimator`, a network its `series`, and a blend its `members`."""

    label: str
    explanation: str
    effort: int  # its rough share of the progress bar
    estimator: str = ""  # module:class in `early`, named so that listing the table imports nothing heavy
    importance: str = ""  # what a feature's importance is a share of, if the estimator gives any
    readable: bool = False  # it is one tree, whose first rules are shown
    series: tuple[str, ...] = ()  # of `series.SERIES`, beside the game
    shortcut: bool = False  # the latest step's series also go straight to the dense layers
    widths: tuple[int, ...] = WIDTHS
    members: tuple[str, ...] = ()  # a classic model, then a network

    @property
    def classic(self) -> bool:
        return bool(self.estimator)

    @property
    def network(self) -> bool:
        return bool(self.series)

    def build(self) -> "Classifier":
        return pkgutil.resolve_name(f"egm_core.early.{self.estimator}")()


THESIS_SERIES = ("Stake", "Time between rows", "Credit")
_GAIN = "the gain from all splits"

# fmt: off
MODELS = {
    "knn": Model("KNN", "Votes among the most similar training sessions.", 2, "classic:KNN"),
    "tree": Model("Decision tree", "One chain of yes-or-no questions, which can be read.", 1, "classic:Tree", _GAIN,
                  readable=True),
    "forest": Model("Random forest", "The average of many trees.", 8, "classic:Forest", _GAIN),
    "perceptron": Model("Perceptron", "One weighted sum of the features for each persona.", 1, "classic:Perceptron",
                        "all weights"),
    "mclstm": Model("MCLSTM", "The thesis's network, on game, stake, time between rows and credit.", 30,
                    series=THESIS_SERIES),
    "mclstm-plus": Model("MCLSTM+", "That network, also given wins, event types, running summaries and changes.", 30,
                         series=("Position", *THESIS_SERIES, "Event type", "Win", "Running summaries", "Changes"),
                         shortcut=True, widths=(3, 1)),
    "blend": Model("Blend", "The forest and MCLSTM+ in one answer. Both are trained for it.", 6,
                   members=("forest", "mclstm-plus")),
}
# fmt: on
CLASSIC = tuple(name for name, model in MODELS.items() if model.classic)
RIVAL = "forest"  # the model that networks and blends are measured against
BASELINE = "majority"
NETWORK_WEIGHT = "network_weight"  # among a blend's settings and arrays; its classic model has the rest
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


def model_of(name: str) -> Model:
    if name.removesuffix(EQUAL) not in MODELS:
        raise UserError(f"There is no model {name}.", f"The models are: {', '.join(MODELS)}.")
    return MODELS[name.removesuffix(EQUAL)]


def label(name: str) -> str:
    """A stored run's model that has left the table goes by its name."""
    if name.removesuffix(EQUAL) not in MODELS:
        return "Commonest persona" if name == BASELINE else name
    return model_of(name).label + (", equal size" if name.endswith(EQUAL) else "")


def check_models(names: str | Iterable[str] | None) -> list[str]:
    """The names in the table's order, with a blend's members; the classic models if none is given."""
    wanted = [model_of(str(name)) for name in _listed(names) or CLASSIC]
    wanted += [MODELS[member] for model in wanted for member in model.members]
    return [name for name, model in MODELS.items() if model in wanted]


def check_counts(counts: int | Iterable[int] | None) -> list[int]:
    checked = sorted({COUNT.check(count) for count in _listed(counts) or COUNTS})
    if len(checked) > MOST_COUNTS:
        raise UserError(f"Give at most {MOST_COUNTS} transaction counts, not {len(checked)}.")
    return checked


def reference_count(counts: Iterable[int]) -> int:
    """The count at which single comparisons are made: the thesis's, or the nearest to it."""
    return min(counts, key=lambda count: abs(count - THESIS_COUNT))


def _listed(given: Any) -> list[Any]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [value for value in (given if several else [given]) if value is not None]

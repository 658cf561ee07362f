"""What is recorded of the labels that a draft was learned from, and of how well it was learned."""

from typing import TypedDict

from egm_core import wording

FEWEST_TESTED = 20
WORTH_HAVING = 0.02  # a gain in accuracy from twice the labels
LEFT_OUT = {
    "unsure": "marked as unsure",
    "tied": "on which labellers are tied",
    "changed": "whose play has changed since",
    "weak": "now weak",
    "gone": "no longer among the sessions",
}


class Estimate(TypedDict):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Point(Estimate):
    labels: int  # how many were learned from


class LabelScore(TypedDict):
    label: str
    examples: int
    tested: int
    right: int


class Evaluation(TypedDict):
    tested: int  # sessions that were drawn at random, each held out in its turn
    accuracy: Estimate | None
    commonest: float | None  # the accuracy of always giving the commonest label
    curve: list[Point]
    gain: Estimate | None  # from half of the labels to all
    scores: list[LabelScore]


class LessonSummary(Evaluation):
    examples: int
    untested: int  # drawn at random, but without a label to test against
    unlabelled: int  # those of them that nobody has looked at
    left_out: dict[str, int]  # labelled sessions, by the keys of LEFT_OUT
    labellers: int
    alpha: float | None
    shared: int  # the sessions that alpha rests on


class LessonParams(TypedDict):
    descriptions: dict[str, str]  # the codebook


def describe_lesson(params: LessonParams, summary: LessonSummary) -> str:
    return f"{wording.count(summary['examples'], 'labelled session')} of {len(summary['scores'])} personae"


def findings(summary: LessonSummary) -> list[str]:
    """How far the draft can be trusted, and whether to go on labelling."""
    left = [f"{count:,} {LEFT_OUT[reason]}" for reason, count in summary["left_out"].items()]
    said = [f"Labelled sessions left out: {', '.join(left)}."] * bool(left)
    accuracy, gain = summary["accuracy"], summary["gain"]
    if accuracy is None or gain is None:
        return [
            f"Accuracy is not known: it needs {FEWEST_TESTED} labelled sessions that were drawn at random, and there "
            f"are {summary['tested']}. Once the clusters are covered, the queue draws one in three so.",
            *said,
        ]
    untested = f" Not tested: {summary['untested']:,} drawn without a usable label." * bool(summary["untested"])
    if gain["low"] > 0:
        advice = "More labels still help"
    elif gain["high"] < WORTH_HAVING:
        advice = "More labels of this kind help little"
    else:
        advice = "It is not clear whether more labels help"
    return [
        f"The learned rule gives the labellers' label to {accuracy['value']:.0%} of {summary['tested']:,} sessions "
        f"that were drawn at random and held out (95% interval {accuracy['low']:.0%} to {accuracy['high']:.0%}). "
        f"Always giving the commonest label scores {summary['commonest']:.0%}.{untested}",
        f"{advice}: the second half of them changed accuracy by {100 * gain['value']:+.1f} points "
        f"({100 * gain['low']:+.1f} to {100 * gain['high']:+.1f}).",
        *said,
    ]

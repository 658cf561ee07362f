"""The paper's nine specifications. One is met only when it has been measured to be."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from egm_core import wording
from egm_core.risk.measures import with_interval
from egm_core.risk.report import Difference, Report
from egm_core.risk.scoring import BREAK_DAYS, CHANGE_MONTHS

MET, NOT_MET, NOT_MEASURED = "Met", "Not met", "Not measured"
FEWEST_IN_HOLDOUT = 20  # of each outcome
FEWEST_SESSIONS = 3  # the low end of the paper's range
LEAST_FOLLOWED, MOST_MOVED = 0.5, 0.2
FEWEST_IN_SEGMENT, LEAST_SENSITIVITY = 5, 0.1
LEAST_UNSCREENED = 0.1
UNSCORED = "Score the players to measure this."

Finding = tuple[bool | None, str]


@dataclass(frozen=True)
class Verdict:
    number: int
    title: str
    status: str
    finding: str
    test: str


def _accuracy(report: Report) -> Finding:
    evaluation = report.evaluation
    if not evaluation.beats_chance:
        return False, "The model may be no better than chance."
    reached = evaluation.holdout.estimates(evaluation.threshold)["confidence"]
    if reached.low <= evaluation.holdout.prevalence.value:  # a low enough level is reached by flagging anyone
        return False, f"{report.cost()} Flagging at random could do as well."
    return bool(reached.value >= evaluation.confidence), report.cost()


def _bands(report: Report) -> Finding:
    bands = [band for band in report.evaluation.bands(report.evaluation.holdout) if band.players]
    if len(bands) < 2 or not report.evaluation.beats_chance:
        return False, "The scores do not sort the holdout into bands that differ."
    rates = ", ".join(f"{band.positive.value:.0%} with {band.name.lower()}" for band in bands)
    ordered = all(higher.positive.value > lower.positive.value for higher, lower in pairwise(bands))
    off = [band.name.lower() for band in bands if not band.positive.low <= band.mean_score <= band.positive.high]
    remark = f" Scores are off the mark in: {', '.join(off)}." if off else ""
    return ordered and not off, f"Positive screens in the holdout: {rates}.{remark}"


def _holdout(report: Report) -> Finding:
    holdout, training = report.evaluation.holdout, report.evaluation.training
    enough = min(holdout.positives, len(holdout.rows) - holdout.positives) >= FEWEST_IN_HOLDOUT
    return enough and report.evaluation.beats_chance, (
        f"The AUC is {with_interval(holdout.auc, as_auc=True)} on {len(holdout.rows):,} players kept back, of whom "
        f"{holdout.positives:,} screen positive, and {training.auc.value:.2f} in training."
    )


def _sampling(report: Report) -> Finding:
    if (prevalence := report.settings["prevalence"]) is not None:
        return True, f"Every figure is weighted to a stated prevalence of {wording.percent(prevalence)}."
    if report.settings["sampling"] == "random":
        return True, "The sample is stated to be random, so it needs no weighting."
    return None, "How the sample was drawn is not stated, and nothing is weighted."


def _representative(report: Report) -> Finding:
    if report.scoring is None or not report.scoring["sample"]:
        return None, UNSCORED
    faults = _differing(report, report.scoring["sample"], "The sample differs from the players scored in")
    if elsewhere := report.scoring["other_venue"]:
        venues = ", ".join(report.scoring["other_venues"][:5])
        faults.append(f"{wording.count(elsewhere, 'scored player')} played at venues it was not trained on: {venues}.")
    if not faults and report.scoring["unscreened"] < LEAST_UNSCREENED:
        return None, "Nearly all the players scored are the sample itself, so there is no population to compare with."
    venues = "all at venues that it knows" if report.facts["venues"] else "though the data names no venues"
    return not faults, " ".join(faults) or f"The sample is like the players scored in every marker, {venues}."


def _data(report: Report) -> Finding:
    minimum, faults = report.settings["min_sessions"], []
    if report.facts["coverage"] and minimum < FEWEST_SESSIONS:
        faults.append(f"A minimum of {wording.count(minimum, 'session')} is below the paper's 3 to 15.")
    if report.facts["forced"]:
        faults.append(f"Columns that would stay out were included: {', '.join(report.facts['forced'])}.")
    if report.facts["undated"]:
        faults.append("The screens have no dates for their windows to end at.")
    if faults:
        return False, " ".join(faults)
    covered = [row["covered"] for row in report.facts["coverage"] if row["minimum"] == minimum]
    if not covered:
        return None, "There is no count of sessions, so no minimum applies."
    return True, f"A minimum of {minimum} sessions covers {covered[0]:.0%} of players. No id or demographic is used."


def _responsive(report: Report) -> Finding:
    if report.settings["source"] == "table":
        return None, "A ready table has no play to follow from month to month."
    if report.scoring is None:
        return None, UNSCORED
    if (trial := report.scoring["response"]) is None:
        return None, "The trial needs nine months of play by 100 scored players."
    follows = min(trial["followed_down"], trial["followed_up"]) >= LEAST_FOLLOWED
    return follows and trial["moved_by_break"] <= MOST_MOVED and report.evaluation.beats_chance, (
        f"{CHANGE_MONTHS} months after a lasting change, scores had gone {trial['followed_down']:.0%} of the way down "
        f"and {trial['followed_up']:.0%} of the way up. A break of {BREAK_DAYS} days moved them "
        f"{trial['moved_by_break']:.0%} of that distance."
    )


def _spending(report: Report) -> Finding:
    if not (segments := report.evaluation.segments()):
        return None, "The data has no measure of spending."
    if report.evaluation.flagged_from == inf:
        return False, "Nobody is flagged in any segment."
    *quarters, everyone = segments
    judged = [quarter for quarter in quarters if quarter.part.positives >= FEWEST_IN_SEGMENT]
    weak = [
        quarter.name.lower()
        for quarter in judged
        if quarter.model["sensitivity"].value < LEAST_SENSITIVITY
        or quarter.model["confidence"].value <= quarter.part.prevalence.value
    ]
    ours, theirs = everyone.model["confidence"].value, everyone.top_spenders["confidence"].value
    against = f"Its confidence is {wording.percent(ours)}, against {wording.percent(theirs)} for flagging top spenders."
    if weak or not ours > theirs:
        return False, f"It finds too few in: {', '.join(weak)}. {against}" if weak else against
    if len(judged) < len(quarters):
        return None, f"A segment has under {FEWEST_IN_SEGMENT} positive screens in the holdout. {against}"
    return True, against


def _shelf_life(report: Report) -> Finding:
    if report.age_months is not None:
        age = f"Its newest screen is {wording.count(report.age_months, 'month')} old."
    else:
        start = "the end of the play that it learnt from" if report.facts["undated"] else "training"
        age = f"The screens have no dates, so its age is unknown and its review counts from {start}."
    faults = _differing(report, report.scoring["drift"], "Inputs have drifted:") if report.scoring else []
    if report.today > report.review_date:
        faults.append(f"Its review was due on {report.review_date}.")
    if report.validations and not report.validations[-1]["holds"]:
        faults.append("The latest revalidation did not confirm it.")
    if faults:
        return False, " ".join([age, *faults])
    due = f"{age} Review it by {report.review_date}."
    if report.age_months is None:
        return None, due
    if report.scoring is None or not report.scoring["drift"]:
        return None, f"{due} Score the players to measure drift."
    return True, f"{due} No input has drifted."


def _differing(report: Report, comparison: list[Difference], lead: str) -> list[str]:
    names = [report.marker(row["marker"]).label for row in comparison if row["differs"]]
    more = f" and {len(names) - 4} more" if len(names) > 4 else ""
    return [f"{lead} {', '.join(names[:4])}{more}."] if names else []


# fmt: off
SPECIFICATIONS: tuple[tuple[str, Callable[[Report], Finding], str], ...] = (
    ("Accuracy", _accuracy,
     "The holdout reaches the confidence level asked for, and its interval lies above flagging at random."),
    ("Score bands", _bands,
     "In the holdout, a higher band has more positive screens, and each band's share agrees with its mean score."),
    ("Holdout", _holdout,
     f"The holdout has {FEWEST_IN_HOLDOUT} players of each outcome, and its AUC's interval lies above 0.5."),
    ("Self-selection", _sampling, "The sample is random, or is weighted to a stated prevalence."),
    ("Representative sample", _representative,
     "No marker differs between the sample and the players scored, and none of them plays at an unknown venue."),
    ("Choice of data", _data,
     f"Players need {FEWEST_SESSIONS} sessions or more, windows end at the screens, and no unfit column is used."),
    ("Responsiveness", _responsive,
     f"Scores go {LEAST_FOLLOWED:.0%} of the way after a lasting change, and under {MOST_MOVED:.0%} in a break."),
    ("All levels of spending", _spending,
     f"It finds {LEAST_SENSITIVITY:.0%} of positive players in every quarter of spending, better than chance would, "
     "and overall is surer than flagging the top spenders."),
    ("Shelf life", _shelf_life, "The review is not overdue, no input has drifted, and no revalidation just failed."),
)
# fmt: on


def verdicts(report: Report) -> list[Verdict]:
    found = []
    for number, (title, judge, test) in enumerate(SPECIFICATIONS, 1):
        met, finding = judge(report)
        found.append(Verdict(number, title, NOT_MEASURED if met is None else MET if met else NOT_MET, finding, test))
    return found

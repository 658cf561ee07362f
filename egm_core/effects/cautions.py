"""Reasons to doubt an evaluation. Partners read these too, so they name no place and no figure."""

from collections.abc import Iterator, Sequence

from egm_core.effects.design import Design
from egm_core.effects.summary import Finding, Outcome


def cautions(plan: Design, outcomes: Sequence[Outcome], moved: Finding | None, weak: Finding | None) -> Iterator[str]:
    """`moved` is the finding for play elsewhere, and `weak` that for the share of weak sessions."""
    starts = plan.units["start"][plan.units["start"] <= plan.days[-1]]
    if min(starts.min() - plan.days[0], plan.days[-1] + 1 - starts.max()) < 7:
        yield "There is less than a week on one side of the date, so the days of the week are not the same on both."
    if plan.counted == "machine" and plan.has_neighbours:
        yield (
            "Machines are compared with the others in their own venue. Play that moved to those counts twice, so the "
            "effect on the venue as a whole may be smaller."
        )
    elif moved and moved["clear"] and (moved["effect"] or 0) > 0:
        yield "Some play moved to places that did not change, so the effect on players may be smaller than this."
    if weak and weak["clear"]:
        yield "The share of sessions too slight to count has changed too. Means leave those out; totals do not."
    for one in outcomes:
        if _hangs_on_scale(one):
            yield (
                f"{one['label']}: the groups began at different levels and the others changed too. Had both been due "
                "to change by the same percentage, not the same amount, the effect would lie outside this interval."
            )


def _hangs_on_scale(one: Finding) -> bool:
    before, after, low, high = one["others_before"], one["others_after"], one["low"], one["high"]
    if before is None or after is None or low is None or high is None or one["percent"] is None or before <= 0:
        return False
    return abs((one["before"] / before - 1) * (after - before)) > (high - low) / 2

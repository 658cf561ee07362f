"""What is recorded of an evaluation."""

from typing import TypedDict

from egm_core import wording


class Finding(TypedDict):
    """In the outcome's own `unit`. What could not be worked out is None."""

    measure: str
    label: str
    unit: str
    treated: int  # how many venues or machines count
    comparison: int
    before: float
    after: float
    others_before: float | None
    others_after: float | None
    effect: float | None
    low: float | None  # of the 95% interval
    high: float | None
    percent: float | None  # the effect, in per cent of what was to be expected without the change
    percent_low: float | None
    percent_high: float | None
    p: float | None
    tests: int  # how many were made together
    clear: bool  # more than chance, allowing for those
    detectable: float | None  # the smallest effect that would be found four times in five


class Week(TypedDict):
    week: str  # its first day
    whole: bool
    treated: float | None
    others: float | None


class Outcome(Finding):
    parallel: bool | None  # whether the groups moved together beforehand
    earlier: Finding | None  # the check of that: the effect of a change that never was
    weeks: list[Week]


class PersonaFinding(Finding):
    persona: str


class EffectParams(TypedDict):
    name: str
    date: str | None
    treated: list[str]
    against: list[str]
    measures: list[str]
    weeks: int | None


class EffectSummary(TypedDict):
    counted: str  # venue or machine
    machines: bool  # whether only some machines of a venue were changed
    starts: dict[str, str]  # each changed unit's date
    compared_with: list[str]
    first_day: str
    last_day: str
    outcomes: list[Outcome]
    personae: list[PersonaFinding]
    moved: Finding | None  # play at the venues or machines that were not changed
    cautions: list[str]  # reasons for doubt, which name no place and no figure
    notes: list[str]  # what was left out
    sums: list[float]  # of each outcome's values, by which it is known again


def describe_effect(params: EffectParams, summary: EffectSummary) -> str:
    outcomes = summary["outcomes"]
    return f"{params['name']}: {wording.count(len(outcomes), 'outcome')}, {sum(one['clear'] for one in outcomes)} clear"

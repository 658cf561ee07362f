"""An evaluation in plain words."""

from collections.abc import Collection, Sequence
from datetime import date

from egm_core import wording
from egm_core.effects.chance import LEVEL
from egm_core.effects.places import listed
from egm_core.effects.summary import EffectSummary, Finding, Outcome, PersonaFinding

METHOD = (
    "The effect is the change where it applied, less the change elsewhere over the same days. Each venue or machine "
    "counts once. Anything else that began at the same places and time is in the effect too."
)


def level(value: float | None, unit: str) -> str:
    """A round sum has no cents, which would make it look exact."""
    text = wording.amount(value, unit)
    return text.removesuffix(".00") if abs(value or 0) >= 10 else text


def size(value: float | None, unit: str, signed: bool = True) -> str:
    """A difference. That of two shares is in points."""
    if value is None:
        return wording.MISSING
    if unit == "share":
        text = f"{wording.figure(100 * abs(value), 2)} points"
    elif unit == "$" and 0 < abs(value) < 0.01:
        text = wording.money(0).replace("0.00", wording.figure(abs(value), 1))
    else:
        text = level(abs(value), unit)
    return ("−" if value < 0 else "+") * (signed and any(digit in text for digit in "123456789")) + text


def percent(value: float | None) -> str:
    return wording.MISSING if value is None else ("−" if value < 0 else "+") + wording.percent(abs(value) / 100)


def interval(one: Finding) -> str:
    return (
        wording.MISSING
        if one["low"] is None
        else f"{size(one['low'], one['unit'])} to {size(one['high'], one['unit'])}"
    )


def sentence(one: Outcome, counted: str, machines: bool) -> str:
    """What happened to one outcome, and how sure that is."""
    label, unit, effect = one["label"], one["unit"], one["effect"]
    where = "the " + wording.count(one["treated"], f"changed {counted}").removeprefix("1 ")
    if machines and counted == "venue":
        where = f"the changed machines of {wording.count(one['treated'], 'venue')}"
    if effect is None:
        went = f"from {level(one['before'], unit)} to {level(one['after'], unit)}"
        return f"{label} went {went} at {where}. With nothing to compare, that does not show what caused it."
    others = wording.count(one["comparison"], f"other {counted}")
    amount = size(effect, unit, False) + f" ({percent(one['percent'])[1:]})" * (one["percent"] is not None)
    said = f"{label} at {where} was {amount} {'lower' if effect < 0 else 'higher'} than expected from {others}"
    said = said if effect else f"{label} at {where} was just as expected from {others}"
    if one["p"] is None:
        return f"{said}, but that is too few {counted}s to tell an effect from chance."
    said += f" (95% interval {interval(one)})"
    if one["clear"] and one["parallel"] is False:
        return f"{said}, but the groups were already moving apart, so the change may not be the cause."
    if one["clear"]:
        return said + f", which is more than chance even among {one['tests']} outcomes" * (one["tests"] > 1) + "."
    if one["p"] < LEVEL:
        return f"No clear effect. {said}, which could be chance when {one['tests']} outcomes are tried."
    return (
        f"No clear effect. {said}, which could be chance. Only an effect above about {reach(one)} was likely to show."
    )


def reach(one: Finding) -> str:
    least, expected = one["detectable"] or 0, one["after"] - (one["effect"] or 0)
    share = f" ({wording.percent(least / expected)})" if one["percent"] is not None and expected else ""
    return size(least, one["unit"], False) + share


def beforehand(one: Outcome) -> str:
    """Whether the groups moved together before the change. Empty with no comparison."""
    if one["effect"] is None:
        return ""
    if one["parallel"] is None:
        return "There are too few weeks or places to check that the groups moved together beforehand."
    earlier = one["earlier"]
    if one["parallel"]:
        missed = f", though a drift of under {reach(earlier)} could have been missed" if earlier else ""
        return f"The groups moved together beforehand{missed}."
    gap = (
        f": the gap changed by {size(earlier['effect'], one['unit'])} from one half of that time to the next"
        if earlier
        else ""
    )
    return f"The groups did not move together beforehand{gap}. Do not read the figure as the effect of the change."


def for_whom(personae: Sequence[PersonaFinding]) -> str:
    """Of the findings for one outcome."""
    if not personae:
        return (
            "For whom it changed cannot be told: that needs personae of sessions, a comparison, and play with a card "
            "beforehand."
        )
    clear = [f"{one['persona']} ({size(one['effect'], one['unit'])})" for one in personae if one["clear"]]
    if not clear:
        return "Among players with a card, no persona shows a clear effect on its own."
    rest = " For the rest it is not clear, which does not show that they were spared." * (len(clear) < len(personae))
    return f"Among players with a card, the effect is clear for those who had been {', '.join(clear)}.{rest}"


def movement(summary: EffectSummary) -> str:
    """Whether play went to the venues or machines that were not changed."""
    one, to = summary["moved"], "the other machines of those venues" if summary["machines"] else "other venues"
    if one is None or one["p"] is None:
        needs = "more venues with no changed machine" if summary["machines"] else "cards, and two unchanged venues"
        return f"Whether play moved to {to} cannot be told: that needs {needs}."
    figures = f"{one['label']}: {size(one['effect'], '')} (95% interval {interval(one)})."
    if one["clear"]:
        return f"{'Play moved to' if (one['effect'] or 0) > 0 else 'Play fell at'} {to}. {figures}"
    return f"There is no clear sign that play moved to {to}. {figures}"


def course(one: Finding) -> str:
    """Both groups, before and after. Empty with no comparison, where the sentence says it."""
    own, other = (
        " to ".join(level(value, one["unit"]) for value in pair)
        for pair in ((one["before"], one["after"]), (one["others_before"], one["others_after"]))
    )
    return f"It went from {own} where the change applied, and from {other} elsewhere." * (one["effect"] is not None)


def period(dates: Collection[str], first_day: str, last_day: str) -> str:
    def day(text: str) -> str:
        return f"{date.fromisoformat(text):%d %B %Y}".lstrip("0")

    began = f"on {day(min(dates))}" if len(set(dates)) == 1 else f"between {day(min(dates))} and {day(max(dates))}"
    return f"It began {began}. Play is counted from {day(first_day)} to {day(last_day)}."


def scope(summary: EffectSummary) -> str:
    where = "some machines of " * (summary["machines"] and summary["counted"] == "venue") + listed([*summary["starts"]])
    return f"At {where}. {period(summary['starts'].values(), summary['first_day'], summary['last_day'])}"


def hidden(label: str) -> str:
    return f"{label} was measured too, but rests on too few people to be shown."

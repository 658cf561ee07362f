"""A training run's summary in plain sentences, for the page and the command alike."""

from egm_core import wording
from egm_core.early.models import RIVAL, SCOPES, label, reference_count
from egm_core.early.summary import Figures, Summary

LITTLE = 0.02  # of macro F1: a gain that is not worth waiting for


def score(value: float | None, interval: list[float] | None = None, places: int = 2) -> str:
    """`0.71 (0.66–0.76)`."""
    if value is None:
        return wording.MISSING
    return f"{value:.{places}f}" + (f" ({interval[0]:.{places}f}–{interval[1]:.{places}f})" if interval else "")


def recommendation(summary: Summary) -> str:
    best = label(summary["recommended"] or "")
    if len({row["model"] for row in summary["results"]}) == 1:
        return f"{best} is the only model of this run, and is the one that scores live."
    return f"Recommended: {best}, which did best on the validation sessions. It is the one that scores live."


def against_forest(summary: Summary) -> list[str]:
    """How each network or blend did against the forest, on the test sessions still in play."""
    sentences = []
    for row in summary["against_forest"]:
        name, lead, interval = label(row["model"]), row["lead"], row["interval"]
        if lead is None:
            sentences.append(f"{name} cannot be compared with the forest. {row['reason']}")
            continue
        verb = "beats" if lead > 0 else "loses to"
        text = f"{name} {verb} the forest by {abs(lead):.3f} macro F1 at {row['transactions']} transactions, in play"
        if interval is None:
            sentences.append(f"{text}. One machine gives no interval, so this may be chance.")
        else:
            chance = " That is within chance." if interval[0] <= 0 <= interval[1] else ""
            sentences.append(f"{text} (95% interval of its lead: {interval[0]:+.3f} to {interval[1]:+.3f}).{chance}")
    best = summary["recommended"] or ""
    leads = {row["model"]: row["lead"] or 0 for row in summary["against_forest"]}
    ahead = max((RIVAL, *(name for name in leads if name in summary["stored"])), key=lambda name: leads.get(name, 0))
    if best in (RIVAL, *leads) and leads.get(ahead, 0) > leads.get(best, 0):
        sentences.append(
            f"The test puts {label(ahead)} ahead, but the recommendation rests on the validation sessions, which "
            f"favoured {label(best)}."
        )
    return sentences


def mostly_over(summary: Summary) -> list[str]:
    """A warning, if most test sessions end before the count at which the headline figures are given."""
    count = reference_count(row["transactions"] for row in summary["results"])
    row = next(row for row in summary["results"] if row["transactions"] == count)
    share = 1 - (Figures.of(row, "in_play").test_sessions or 0) / summary["split"]["test"]
    text = (
        f"{wording.percent(share)} of the test sessions are over within {count} transactions, so the figure for all "
        "sessions says little about recognising a persona during play. Smaller counts may say more."
    )
    return [text] if share > 0.5 else []


def scarce(summary: Summary) -> list[str]:
    """A note, if the headline figure leans on personae that are almost never still in play."""
    if not (found := summary.get("scarce")):
        return []
    few = found["sessions"]
    which = "One persona has" if len(few) == 1 else f"{len(few)} personae together have"
    return [
        f"{which} only {wording.count(sum(few), 'test session')} in play after {found['transactions']} transactions. "
        f"Macro F1 counts every persona alike; over the other {found['others']}, "
        f"{label(summary['recommended'] or '')} scores {found['macro_f1']:.2f}."
    ]


def unsteady(summary: Summary) -> list[str]:
    """A note on why the figures in play may jump from one count to the next."""
    if not (counts := [str(count) for count in summary.get("scarce_counts", [])]):
        return []
    listed = " and ".join(filter(None, [", ".join(counts[:-1]), counts[-1]]))
    return [
        f"After {listed} transactions, some persona has very few test sessions still in play. It counts in full while "
        "it has any, so luck with those few can make the figure in play jump from one count to the next."
    ]


def enough(summary: Summary) -> str:
    found = summary["enough"]
    if found["transactions"] is None:
        return f"How many transactions are enough cannot be said. {found['reason']}"
    last = found["counts"][-1]
    rule = (
        f"The rule: the smallest count that no larger one beats by over {LITTLE} macro F1, for the recommended model "
        f"on the {found['sessions']:,} validation sessions that outlast {last} transactions."
    )
    if found["transactions"] == last:
        return f"More transactions still help at {last}, the largest count that could be judged. {rule}"
    return f"After {found['transactions']} transactions, waiting for more adds little. {rule}"


def held_out(summary: Summary, latest_weeks: int | None) -> str:
    split = summary["split"]
    machines = split["test_machines"]
    source = wording.count(machines, "machine") if machines else wording.count(split["test_players"], "player")
    text = (
        f"{wording.count(split['training'], 'session')} for training, {split['validation']:,} for validation and "
        f"{split['test']:,} from {source} for the test. No machine or player is on two sides"
    )
    text += f"; keeping it so left out {wording.count(split['would_leak'], 'session')}." if split["would_leak"] else "."
    if latest_weeks:
        text += (
            f" The test has only the latest {7 * latest_weeks} days and the others only the time before, which left "
            f"out {split['out_of_time']:,}."
        )
    return text


def missing(summary: Summary) -> list[str]:
    """Why some figures are not given, each reason once."""
    reasons = (Figures.of(row, scope).reason for row in summary["results"] for scope in sorted(SCOPES))
    return list(dict.fromkeys(filter(None, reasons)))

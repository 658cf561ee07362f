"""What a researcher should read before publishing."""

from collections.abc import Mapping, Sequence

from egm_core.clustering.stability import DOUBTFUL, STABLE
from egm_core.clustering.summary import Group
from egm_core.personae.matching import Match
from egm_core.personae.persona import Persona

UNTESTED = "The stability of these clusters was not tested."


def changes_from(before: Sequence[Persona], after: Sequence[Persona], heirs: Mapping[int, Match]) -> list[str]:
    """How partners' cards change. `heirs` gives the persona of `before` that each of `after` succeeds."""
    changes, continued = [], set()
    for persona in (one for one in after if one.playstyle):
        old = heirs[persona.id].earlier if persona.id in heirs else None
        if old is None or not old.playstyle:
            changes.append(f"“{persona.name}” is new.")
            continue
        continued.add(old.id)
        differences = {
            f"is now called “{persona.name}”": old.name != persona.name,
            "has another description": old.description != persona.description,
            f"keeps an overlap of {heirs[persona.id].overlap:.0%} with its sessions": heirs[persona.id].overlap < 0.95,
        }
        if said := " and ".join(text for text, applies in differences.items() if applies):
            changes.append(f"“{old.name}” {said}.")
    return changes + [f"“{old.name}” goes." for old in before if old.playstyle and old.id not in continued]


def warnings_about(shown: Sequence[Persona], groups: Sequence[Group], earlier: Mapping[int, Match]) -> list[str]:
    """Personae that partners would see without a name, that may be chance, or whose predecessor was dismissed."""
    warnings, stabilities = [], {group["cluster"]: group["stability"] for group in groups}
    if unnamed := [persona.name for persona in shown if not persona.named]:
        warnings.append(f"Not named yet, and shown to partners so: {', '.join(unnamed)}.")
    for persona in shown:
        lowest = min(
            (value for number in persona.clusters if (value := stabilities.get(number)) is not None), default=1
        )
        if lowest < STABLE:
            meaning = "it may well be chance" if lowest < DOUBTFUL else "its edges are doubtful"
            part = "A cluster of " * (len(persona.clusters) > 1)
            warnings.append(f"{part}“{persona.name}” has a stability of {lowest:.2f}: {meaning}.")
        if persona.id in earlier and earlier[persona.id].earlier.dismissed:
            warnings.append(f"“{persona.name}” succeeds a persona that was marked as not a playstyle.")
    if all(value is None for value in stabilities.values()):
        warnings.append(UNTESTED)
    return warnings

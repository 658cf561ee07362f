"""The personae of one clustering as people edit them.

Every edit is a `Change`: the personae that it takes away and those that it puts in their place. The present state is
the changes applied in order, and an undo is the same change the other way round.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from egm_core.errors import UserError
from egm_core.personae.persona import Persona, checked_name, checked_text, name_key, owners

UNDID, REDID = "Undid: ", "Redid: "


@dataclass(frozen=True)
class Change:
    text: str  # for the history
    before: tuple[Persona, ...]
    after: tuple[Persona, ...]
    clusterings: tuple[int, int] | None = None  # from and to, for a split
    undoes: int | None = None  # an entry of the history

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Change":
        before, after = (tuple(map(Persona.from_json, values[side])) for side in ("before", "after"))
        clusterings = values["clusterings"] and tuple(values["clusterings"])
        return cls(values["text"], before, after, clusterings, values["undoes"])

    def to_json(self) -> dict[str, Any]:
        sides = {"before": [p.to_json() for p in self.before], "after": [p.to_json() for p in self.after]}
        return {"text": self.text, **sides, "clusterings": self.clusterings, "undoes": self.undoes}

    @property
    def touched(self) -> set[int]:
        """The personae that it alters in more than colour."""
        return {persona.id for persona in _uncoloured(self.before) ^ _uncoloured(self.after)}


@dataclass(frozen=True)
class PersonaSet:
    """All the personae at one moment, and the clustering whose clusters they hold."""

    clustering: int
    personae: tuple[Persona, ...]

    def holding(self, cluster: int) -> Persona:
        found = owners(self.personae)
        if cluster not in found:
            numbers = ", ".join(map(str, sorted(found)))
            raise UserError(f"There is no cluster {cluster}. The clusters are: {numbers}.")
        return found[cluster]

    def after(self, change: Change) -> "PersonaSet":
        gone = {persona.id for persona in change.before}
        personae = [persona for persona in self.personae if persona.id not in gone] + list(change.after)
        personae.sort(key=lambda persona: (persona.id < 0, persona.id))
        return PersonaSet(change.clusterings[1] if change.clusterings else self.clustering, tuple(personae))

    def check_names(self) -> None:
        seen: dict[str, Persona] = {}
        for persona in self.personae:
            first = seen.setdefault(name_key(persona.name), persona)
            if first is not persona:
                raise UserError(f"Two personae cannot both be called “{first.name}”. Rename one, or merge them.")


def describe(
    state: PersonaSet,
    cluster: int,
    name: str | None,
    description: str | None,
    playstyle: bool | None,
    colour: str | None,
) -> Change:
    """Set what is not None. A persona that holds `colour` takes this one's in exchange."""
    old = state.holding(cluster)
    new = replace(
        old,
        name=old.name if name is None else checked_name(name, old.id),
        description=old.description if description is None else checked_text(description, "A description"),
        playstyle=old.playstyle if playstyle is None else playstyle,
        colour=colour or old.colour,
    )
    deeds = {
        f"renamed “{old.name}” to “{new.name}”" if old.named else f"named {old.name} “{new.name}”": old.name
        != new.name,
        f"changed the description of “{new.name}”": old.description != new.description,
        f"marked “{new.name}” as {'' if new.playstyle else 'not '}a playstyle": old.playstyle != new.playstyle,
    }
    text = "; ".join(deed for deed, done in deeds.items() if done)
    holders = [p for p in state.personae if p.colour == new.colour != old.colour]
    exchanged = [replace(persona, colour=old.colour) for persona in holders]
    return Change(text[:1].upper() + text[1:], (old, *holders), (new, *exchanged))


def merge(state: PersonaSet, cluster: int, into: int) -> Change:
    source, target = state.holding(cluster), state.holding(into)
    if source == target:
        raise UserError(f"Clusters {cluster} and {into} are already one persona, “{target.name}”.")
    if source.named and not target.named:
        source, target = target, source
    clusters = tuple(sorted(target.clusters + source.clusters))
    merged = replace(target, clusters=clusters, description=target.description or source.description)
    return Change(f"Merged “{source.name}” into “{target.name}”", (source, target), (merged,))


def separate(state: PersonaSet, cluster: int, palette: Sequence[str]) -> Change:
    """Take a merged persona apart. The cluster that it began as keeps its name."""
    whole = state.holding(cluster)
    others = _unnamed(state, [number for number in whole.clusters if number != whole.id], palette)
    kept = replace(whole, clusters=(whole.id,))
    return Change(f"Separated “{whole.name}” into its {len(whole.clusters)} clusters", (whole,), (kept, *others))


def split(state: PersonaSet, cluster: int, parts: Sequence[int], clustering: int, palette: Sequence[str]) -> Change:
    """Put the parts in a cluster's place. The first part, the largest, keeps its name and colour."""
    whole = state.holding(cluster)
    heir = Persona.unnamed(parts[0], whole.colour)
    heir = replace(heir, name=whole.name if whole.named else heir.name, description=whole.description)
    after = [replace(part, playstyle=whole.playstyle) for part in (heir, *_unnamed(state, parts[1:], palette))]
    return Change(f"Split “{whole.name}” into {len(parts)}", (whole,), tuple(after), (state.clustering, clustering))


def together(state: PersonaSet, later: PersonaSet, text: str) -> Change:
    """The one change that leads from `state` to `later`."""
    before = tuple(persona for persona in state.personae if persona not in later.personae)
    return Change(text, before, tuple(persona for persona in later.personae if persona not in state.personae))


def undo(state: PersonaSet, change: Change, entry: int, palette: Sequence[str]) -> Change:
    """The change that takes `change` back, unless a later one builds on it."""
    touched, present = change.touched, {persona.id: persona for persona in state.personae}
    in_force = [present[number] for number in sorted(touched) if number in present]
    if _uncoloured(in_force) != _uncoloured(p for p in change.after if p.id in touched):
        raise UserError("A later change builds on that one. Undo the later one first.")
    if change.clusterings and change.clusterings[1] != state.clustering:
        raise UserError("A later split builds on that one. Undo the later split first.")
    # Colours that it exchanged go back too, where nobody has changed those personae since.
    recoloured = [p for p in change.after if p.id not in touched and p in state.personae]
    removed = (*in_force, *recoloured)
    taken = [persona.colour for persona in state.personae if persona not in removed]
    restored = []
    for persona in change.before:
        if persona.id in touched or persona.id in {p.id for p in recoloured}:
            restored.append(replace(persona, colour=_free(persona.colour, taken, palette)))
            taken.append(restored[-1].colour)
    clusterings = change.clusterings and (change.clusterings[1], change.clusterings[0])
    undid = change.text.startswith(UNDID)
    text = f"{REDID}{change.text.removeprefix(UNDID)}" if undid else f"{UNDID}{change.text.removeprefix(REDID)}"
    return Change(text, removed, tuple(restored), clusterings, entry)


def _unnamed(state: PersonaSet, clusters: Iterable[int], palette: Sequence[str]) -> list[Persona]:
    personae = list(state.personae)
    for cluster in clusters:
        taken = [persona.colour for persona in personae]
        personae.append(Persona.unnamed(cluster, _free(palette[cluster % len(palette)], taken, palette)))
    return personae[len(state.personae) :]


def _free(wanted: str, taken: Sequence[str], palette: Sequence[str]) -> str:
    return next((colour for colour in (wanted, *palette) if colour not in taken), wanted)


def _uncoloured(personae: Iterable[Persona]) -> set[Persona]:
    return {replace(persona, colour="") for persona in personae}

"""A persona: one or more clusters under a name."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from egm_core.errors import UserError

NOISE = -1  # the cluster of the sessions that a clustering left out
UNFAMILIAR = "Unfamiliar"  # newer sessions that are far from every persona
OTHER = "Other sessions"  # what partners see of everything that is not a playstyle
NAME_LENGTH, TEXT_LENGTH = 60, 2_000


@dataclass(frozen=True)
class Persona:
    id: int  # the cluster that it began as
    name: str
    description: str
    clusters: tuple[int, ...]
    colour: str
    playstyle: bool

    @classmethod
    def unnamed(cls, cluster: int, colour: str) -> "Persona":
        return cls(cluster, default_name(cluster), "", (cluster,), colour, cluster != NOISE)

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Persona":
        return cls(**{**values, "clusters": tuple(values["clusters"])})

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def dismissed(self) -> bool:
        """Whether a researcher marked it as not a playstyle, which the outliers are from the start."""
        return not self.playstyle and self.id != NOISE

    @property
    def named(self) -> bool:
        return self.name != default_name(self.id)


def default_name(cluster: int) -> str:
    return "Outliers" if cluster == NOISE else f"Persona {cluster}"


def name_key(name: str) -> str:
    """Equal for two names that a reader would take for the same."""
    visible = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def checked_name(name: str, number: int) -> str:
    """The name as it is stored, if persona `number` may have it."""
    name = " ".join(checked_text(name, "A name", NAME_LENGTH).split())
    key = name_key(name)
    if not key:
        raise UserError("A name cannot be empty.")
    if key in (name_key(UNFAMILIAR), name_key(OTHER)):
        raise UserError(f"“{name}” is kept for sessions that belong to no persona. Choose another name.")
    if re.fullmatch(r"persona \d+", key) and key != name_key(default_name(number)):
        raise UserError(f"“{name}” is kept for the unnamed cluster of that number. Choose another name.")
    return name


def checked_text(text: str, what: str, limit: int = TEXT_LENGTH) -> str:
    text = text.replace("\r\n", "\n").strip()
    if len(text) > limit:
        raise UserError(f"{what} can have {limit:,} characters at most, and this has {len(text):,}.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") and letter not in "\n\t" for letter in text):
        raise UserError(f"{what} cannot hold control characters or bytes that are not text.")
    return text


def owners(personae: Iterable[Persona]) -> dict[int, Persona]:
    """Each cluster's persona."""
    return {cluster: persona for persona in personae for cluster in persona.clusters}


def grouping(personae: Iterable[Persona]) -> dict[int, int]:
    """Each cluster's persona id."""
    return {cluster: persona.id for cluster, persona in owners(personae).items()}

"""What a study file holds. It names no card or machine: a session is known by its place among the sessions."""

import base64
import json
import platform
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from types import NoneType
from typing import Any, TypedDict, cast, get_args, get_origin, get_type_hints, is_typeddict

import numpy as np
import pandas as pd

from egm_core.clustering.summary import RunParams
from egm_core.errors import UserError
from egm_core.labelling.summary import LessonSummary

FORMAT = 1
PRODUCT = "egm-personae"
LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "duckdb", "pyarrow", "numba", "pyclustering", "dtaidistance")
NO_CLUSTER = -9
_hints = cache(get_type_hints)


class Input(TypedDict):
    name: str
    sha256: str | None  # of the whole file. None if a release that took none imported it
    fingerprint: str  # SHA-256 of its size and first megabyte, by which it is found
    rows: int
    checksum: str  # of all its accepted rows, as they were read
    mapping: dict[str, Any]
    time_zone: str
    replaces: bool  # earlier rows of its time


class Sessions(TypedDict):
    settings: dict[str, Any]
    transactions: int
    sessions: int
    kept: int
    checksum: str  # of where each begins, how long it is, and whether it is kept


class Run(TypedDict):
    id: int
    standing: bool  # False for a split that was undone
    params: RunParams
    chosen: dict[str, float]
    sessions: int
    fitted: int
    clusters: int
    silhouette: float | None
    resamples: int
    least_stable: float | None


class Label(TypedDict):
    session: int  # its place among all sessions from 0, or below 0 if it is gone
    labeller: str
    label: str
    blind: bool | None
    settled: bool
    drawn: bool
    standing: str


class Lesson(TypedDict):
    codebook: dict[str, str]
    summary: LessonSummary
    labels: list[Label]


class Persona(TypedDict):
    """As `personae.persona.Persona` writes itself."""

    id: int
    name: str
    description: str
    clusters: list[int]
    colour: str
    playstyle: bool


class Published(Persona):
    sessions: int


class Change(TypedDict):
    """As `personae.editing.Change` writes itself."""

    text: str
    before: list[Persona]
    after: list[Persona]
    clusterings: list[int] | None
    undoes: int | None


class Edit(TypedDict):
    entry: int
    action: str
    author: str
    change: Change


class Study(TypedDict):
    study_format: int
    version: int
    published: str
    simulated: bool
    software: dict[str, str]
    time_zone: str
    inputs: list[Input]
    sessions: Sessions
    runs: list[Run]  # oldest first: a clustering or a learned draft, and then splits
    run: int  # the one whose personae were edited
    lesson: Lesson | None
    edits: list[Edit]
    personae: list[Published]
    clusters: str  # of every kept session, as `packed` writes them


def software() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in (PRODUCT, *LIBRARIES):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def checksum(frames: Iterable[pd.DataFrame]) -> str:
    """Of the rows of some frames, in whatever order and pieces they come."""
    return (
        f"{sum(int(pd.util.hash_pandas_object(frame, index=False).to_numpy().sum()) for frame in frames) % 2**64:016x}"
    )


def packed(clusters: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(clusters.astype("<i4").tobytes())).decode()


def unpacked(study: Study) -> np.ndarray:
    size = 4 * study["sessions"]["kept"]
    try:
        if len(found := zlib.decompressobj().decompress(base64.b64decode(study["clusters"]), size + 1)) == size:
            return np.frombuffer(found, "<i4")
    except (ValueError, zlib.error):
        pass
    raise UserError("The study file is damaged: its clusters are not one for each kept session.", "Copy it again.")


def read_study(file: str | Path) -> Study:
    name = Path(file).name
    try:
        study = json.loads(Path(file).read_bytes())
    except ValueError:
        study = None
    if not isinstance(study, dict) or "study_format" not in study:
        raise UserError(f"{name} is not a study file, or is cut short.", command="egm study export FILE")
    if study["study_format"] != FORMAT:
        raise UserError(f"{name} was written by a later release.", "Upgrade to read it.")
    if fault := _misfit(study, Study, "study") or _unknown_run(cast(Study, study)):
        raise UserError(f"{name} is damaged: {fault} is missing or of the wrong kind.", "Copy it again.")
    return cast(Study, study)


def _misfit(value: Any, kind: Any, place: str) -> str | None:
    """The first place at which a value is not of its declared type."""
    options, parts = get_args(kind), list[tuple[Any, Any, str]]()
    if kind is Any or (value is None and NoneType in options):
        return None
    if NoneType in options:
        return _misfit(value, options[0], place)
    if is_typeddict(kind) and isinstance(value, dict):
        wanted = {key: hint for key, hint in _hints(kind).items() if key in value or key in kind.__required_keys__}
        parts = [(value.get(key, ...), hint, f"{place}.{key}") for key, hint in wanted.items()]
    elif is_typeddict(kind) or not isinstance(value, int | float if kind is float else get_origin(kind) or kind):
        return place
    elif isinstance(value, list):
        parts = [(item, options[0], place) for item in value]
    return next(filter(None, (_misfit(*part) for part in parts)), None)


def _unknown_run(study: Study) -> str | None:
    named = [study["run"], *(run["params"].get("parent", run["id"]) for run in study["runs"])]
    named += [run for edit in study["edits"] for run in edit["change"]["clusterings"] or ()]
    return None if {run["id"] for run in study["runs"]}.issuperset(named) else "one of study.runs"

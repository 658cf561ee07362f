"""The two kinds of thing that a workspace remembers."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Result:
    """The output of one step. Neither the record nor its folder ever changes."""

    id: int
    kind: str
    created: datetime
    author: str
    inputs: tuple[int, ...] = field(compare=False)  # the results that it rests on
    params: dict[str, Any] = field(compare=False, repr=False)
    summary: dict[str, Any] = field(compare=False, repr=False)
    folder: Path = field(repr=False)


@dataclass(frozen=True)
class Entry:
    """One line of the append-only journal: a name given, a comment, a setting."""

    id: int
    topic: str
    action: str
    created: datetime
    author: str
    payload: dict[str, Any] = field(compare=False)


@dataclass
class Draft:
    """A result being written. Its files go in `folder`; nobody sees them until it is committed."""

    kind: str
    folder: Path
    inputs: list["Result | Draft"]
    params: dict[str, Any]
    summary: dict[str, Any] = field(default_factory=dict)


def to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON: NumPy values become plain ones, and NaN becomes null."""

    def plain(item: Any) -> Any:
        if hasattr(item, "tolist"):
            return item.tolist()
        if hasattr(item, "isoformat"):
            return item.isoformat()
        if isinstance(item, Path):
            return str(item)
        raise TypeError(f"{type(item).__name__} is not a JSON value")

    return json.dumps(json.loads(json.dumps(value, default=plain), parse_constant=lambda _: None), indent=indent)

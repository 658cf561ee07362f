"""The two kinds of thing that a workspace remembers: results, and the entries of its journal."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, cast

from egm_core.checksums import Files
from egm_core.errors import UserError
from egm_core.origins import SIMULATED, origin_mark

Params = TypeVar("Params")
Summary = TypeVar("Summary")
OtherParams = TypeVar("OtherParams")
OtherSummary = TypeVar("OtherSummary")


class Kind(str, Generic[Params, Summary]):
    """The name of a kind of result, which tells mypy the types of its params and summary. See `store.kinds`."""

    describe: Callable[[Params, Summary], str]  # its main settings and figures, in one line
    missing: Callable[[], UserError]  # what to say when there is none yet

    def __new__(cls, name: str, describe: Callable[[Params, Summary], str], cause: str = "", **how: str) -> Self:
        kind = super().__new__(cls, name)
        kind.describe, kind.missing = describe, lambda: UserError(cause or f"There is no {name} result yet.", **how)
        return kind

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


@dataclass(eq=False, repr=False)
class Result(Generic[Params, Summary]):
    """The output of one step. Once it is committed, neither the record nor its files ever change."""

    id: int  # 0 for a draft, which is still being written
    kind: Kind[Params, Summary]
    created: datetime
    author: str
    parents: tuple["AnyResult", ...]  # the results that it rests on
    params: Params
    summary: Summary
    files: Files
    brings: frozenset[str] = frozenset()  # the origins of what it read from outside the workspace

    def __post_init__(self) -> None:
        # Worked out as the catalogue is read, oldest first, so that no chain is ever followed.
        self._inherited = frozenset[str]().union(*(parent.origins for parent in self.parents))

    @property
    def folder(self) -> Path:
        """Where its files are. Asking checks them all; `files[name]` checks only one."""
        return self.files.checked()

    @property
    def inputs(self) -> tuple[int, ...]:
        return tuple(parent.id for parent in self.parents)

    @property
    def origins(self) -> frozenset[str]:
        """Whether it rests on simulated play, real play or both: see `egm_core.origins`."""
        if self.id:
            return self.brings | self._inherited
        return self.brings.union(*(parent.origins for parent in self.parents))  # a draft's may still change

    @property
    def simulated(self) -> bool:
        return SIMULATED in self.origins

    @property
    def description(self) -> str:
        return self.kind.describe(self.params, self.summary)

    def ancestors(self) -> Iterator["AnyResult"]:
        """All that it rests on, nearest first."""
        found, seen = [self], set[int]()
        for result in found:
            for parent in result.parents:
                if (key := parent.id or id(parent)) not in seen:
                    seen.add(key)
                    found.append(parent)
                    yield parent

    def source(self, kind: Kind[OtherParams, OtherSummary]) -> "Result[OtherParams, OtherSummary]":
        """The nearest result of that kind among those that it rests on."""
        return next(earlier for earlier in self.ancestors() if earlier.kind == kind)

    def chain(self) -> list[Self]:
        """The results of its own kind that it continues, oldest first, and lastly itself."""
        found = [self]
        while earlier := next((parent for parent in found[-1].parents if parent.kind == self.kind), None):
            found.append(cast(Self, earlier))
        return found[::-1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.files.path == other.files.path

    def __hash__(self) -> int:
        return hash(self.files.path)

    def __repr__(self) -> str:
        mark = origin_mark(self.origins)
        return f"<{self.kind} {self.id}: {self.description}{f'. {mark}' if mark else ''}>"


AnyResult = Result[Any, Any]


@dataclass(frozen=True)
class Entry:
    """One line of the append-only journal: a name given, a comment, a setting."""

    id: int
    topic: str
    action: str
    created: datetime
    author: str
    payload: dict[str, Any] = field(compare=False)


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

"""Sessions, personae and gambler-risk models from gaming machine logs.

`import egm_core as egm` gives the public API. `__init__.pyi` lists it, for editors and for this module alike, and each
name is imported when it is first used.
"""

from functools import cache
from importlib import import_module
from pathlib import Path

from egm_core.caches import place_caches

place_caches()


@cache
def _homes() -> dict[str, str]:
    import ast

    stub = ast.parse(Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    return {one.name: str(line.module) for line in stub.body if isinstance(line, ast.ImportFrom) for one in line.names}


def __getattr__(name: str) -> object:
    if name == "__all__":
        return sorted(_homes())
    if name not in _homes():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_homes()[name]), name)


def __dir__() -> list[str]:
    return sorted(_homes())

"""How a long step tells its caller where it stands."""

from typing import Any, Protocol


class Progress(Protocol):
    def __call__(self, fraction: float, message: str, **details: Any) -> None:
        """Report the share done. `details` are JSON values for a page to draw, such as a loss curve."""


def silent(fraction: float, message: str, **details: Any) -> None:
    """Report to nobody."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """Report one part of a step as the span from `start` to `end` of the whole."""

    def part(fraction: float, message: str, **details: Any) -> None:
        progress(start + (end - start) * fraction, message, **details)

    return part

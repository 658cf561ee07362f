"""One declaration of a setting, from which its check, widget, command option and docs all come."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

from egm_core.errors import UserError


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    kind: type  # int, float, bool or str
    default: Any  # None: taken from the data
    help: str
    minimum: float | None = None
    maximum: float | None = None
    choices: Mapping[str, str] | None = None  # value -> label

    def check(self, value: Any) -> Any:
        """The value in its declared type, or the default for None."""
        if value is None:
            return self.default
        if self.choices is not None and value not in self.choices:
            raise UserError(f"{self.label} must be one of {', '.join(self.choices)}, not {value}.")
        if self.kind in (int, float):
            if not isinstance(value, int | float) and not hasattr(value, "__float__"):
                raise UserError(f"{self.label} must be a number, not {value!r}.")
            if not isfinite(value) or self.kind(value) != value:
                wanted = "whole" if self.kind is int else "finite"
                raise UserError(f"{self.label} must be a {wanted} number, not {value}.")
            if self.minimum is not None and value < self.minimum:
                raise UserError(f"{self.label} must be at least {self.minimum:,.10g}, not {value:,.10g}.")
            if self.maximum is not None and value > self.maximum:
                raise UserError(f"{self.label} must be at most {self.maximum:,.10g}, not {value:,.10g}.")
        return self.kind(value)


SEED = Parameter("seed", "Seed", int, 0, "The same seed gives the same result.", 0, 2**31 - 1)


def resolve(parameters: Iterable[Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """A checked value for every parameter. A name that is not declared is an error."""
    declared = {parameter.name: parameter for parameter in parameters}
    unknown = [name for name, value in given.items() if name not in declared and value is not None]
    if unknown:
        known = ", ".join(declared) or "none"
        raise UserError(f"{', '.join(unknown)} does not apply here. The settings are: {known}.")
    return {name: parameter.check(given.get(name)) for name, parameter in declared.items()}

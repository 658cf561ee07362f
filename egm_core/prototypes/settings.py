"""What a user can choose when looking for prototypes."""

from egm_core.parameters import SEED, Parameter

METHODS = {"kmeb": "Kernel balls", "sivm": "SiVM"}
SCALINGS = {"minmax": "Minimum to maximum", "log": "Logarithm, then minimum to maximum"}

# A hundred steps of the solver cannot give many more support vectors than the largest count.
COUNT = Parameter("count", "Number of prototypes", int, 6, "How many prototypes to find.", 1, 30)
METHOD = Parameter(
    "method", "Method", str, "kmeb",
    "A vote among kernel minimum enclosing balls, with SiVM beside it; or SiVM alone, which is quicker.",
    choices=METHODS,
)  # fmt: skip
SCALING = Parameter(
    "scaling", "Scaling", str, "minmax",
    "How numbers are brought between 0 and 1. A logarithm lets very small values count as much as very large ones.",
    choices=SCALINGS,
)  # fmt: skip
PARAMETERS = (COUNT, METHOD, SCALING, SEED)

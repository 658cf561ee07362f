"""Simplex volume maximisation (Thurau, Kersting and Bauckhage 2010), from distances alone."""

import numpy as np

from egm_core.errors import UserError
from egm_core.prototypes.distances import distances
from egm_core.prototypes.records import Records

HOPS = 3
_FLAT = 1e-10  # a squared height below this share of the squared diameter is rounding error


def sivm(records: Records, count: int) -> list[int]:
    """The corners of a large simplex, in the order that they were added.

    A new corner multiplies the volume by its height over the simplex so far. Heights come from a Cholesky
    factor of the Gram matrix, which the distances give. Once the simplex spans the data, no record adds
    volume, and the one farthest from every corner is taken.
    """

    def squares(row: int) -> np.ndarray:
        return distances(records, row, "sqeuclidean")

    # Hopping from the record with the least sum, not from a random one, makes the order of the rows immaterial.
    origin = int(records.numbers.sum(axis=0).argmin())
    for _ in range(HOPS):
        origin = int(squares(origin).argmax())
    corners = [origin]
    from_origin = squares(origin)
    heights, nearest = from_origin.copy(), from_origin.copy()
    axes: list[np.ndarray] = []
    while len(corners) < count:
        if not nearest.any():
            raise UserError(f"Only {len(corners)} of the records differ. Ask for at most that many prototypes.")
        grows = heights.max() > _FLAT * from_origin.max()
        corner = int((heights if grows else nearest).argmax())
        from_corner = squares(corner)
        if grows:
            along = (from_origin + from_origin[corner] - from_corner) / 2
            for axis in axes:
                along -= axis * axis[corner]
            axes.append(along / np.sqrt(heights[corner]))
            heights -= axes[-1] ** 2
        np.minimum(nearest, from_corner, out=nearest)
        corners.append(corner)
    return corners

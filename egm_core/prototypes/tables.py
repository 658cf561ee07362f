"""The paper's Tables III, V and VI, as frames for a page or a file."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from egm_core.prototypes.kernels import DISTANCES, KERNELS
from egm_core.prototypes.profiles import Profiles
from egm_core.prototypes.settings import METHODS


def prototype_table(profiles: Profiles, method: str, names: Mapping[int, str]) -> pd.DataFrame:
    """Tables V and VI: one method's prototypes in real units."""
    rows = []
    for prototype in profiles.prototypes[method]:
        row: dict[str, Any] = {"Name": names.get(prototype.row)}
        row |= {"Row": prototype.row} if prototype.session_id is None else {"Session": prototype.session_id}
        if prototype.votes is not None:
            row |= {"Votes": prototype.votes, "Lone": prototype.lone}
        row["Nearest, %"] = 100 * prototype.share
        cells = {column.title: prototype.values[name] for name, column in profiles.columns.items()}
        for title, value in (cells | prototype.details).items():
            while title in row or title in ("Method", "Votes", "Lone"):  # a user's column may be called so too
                title = f"{title} (column)"
            row[title] = value
        rows.append(row)
    return pd.DataFrame(rows).astype({"Name": "str"})


def all_prototypes(profiles: Profiles, names: Mapping[int, str]) -> pd.DataFrame:
    tables = {METHODS[method]: prototype_table(profiles, method, names) for method in profiles.prototypes}
    return pd.concat(tables, names=["Method", None]).reset_index("Method").reset_index(drop=True)


def support_table(profiles: Profiles) -> pd.DataFrame:
    """Table III: each pair's number of support vectors, with a star on those that do not vote."""
    counts = pd.DataFrame(profiles.ballots)
    cells = counts["support_vectors"].astype("str") + (counts["vote"] == 0).map({True: "*", False: ""})
    table = cells.groupby([counts["kernel"], counts["distance"]]).agg(" / ".join).unstack()
    table = table.loc[list(KERNELS), list(DISTANCES)].rename(columns=DISTANCES).rename_axis(columns=None)
    return table.rename(index=lambda name: KERNELS[name].label).rename_axis("Kernel").reset_index()


def ballot_table(profiles: Profiles) -> pd.DataFrame:
    """Each solution, with the parameter that gives it and the prototypes that it holds."""
    chosen = profiles.prototypes["kmeb"]
    return pd.DataFrame(
        {
            "Kernel": KERNELS[ballot["kernel"]].label,
            "Distance": DISTANCES[ballot["distance"]],
            "Parameter": f"{KERNELS[ballot['kernel']].symbol} = {ballot['parameter']:.4g}",
            "Support vectors": ballot["support_vectors"],
            "Vote": ballot["vote"],
            "Prototypes among them": ", ".join(p.place for p in chosen if p.row in ballot["rows"]),
        }
        for ballot in profiles.ballots
    )

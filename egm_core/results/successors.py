"""Which personae of one clustering succeed those of another."""

import json
from functools import lru_cache

import pandas as pd

from egm_core.clustering.model import ClusterModel
from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.matching import Match, match
from egm_core.personae.model import nearest
from egm_core.personae.persona import Persona, grouping
from egm_core.sessions.curves import curves_in
from egm_core.sessions.players import of_people
from egm_core.store.records import AnyResult


@lru_cache(maxsize=64)
def successors(
    earlier: AnyResult, then: tuple[Persona, ...], clustering: AnyResult, personae: tuple[Persona, ...]
) -> dict[int, Match]:
    """The earlier persona that each of these succeeds, if any, as the earlier model labels a sample of sessions."""
    if bool(curves_in(earlier.params["features"])) != bool(curves_in(clustering.params["features"])):
        return {}  # a shape is no playstyle, however many sessions they share
    if of_people(earlier.params["features"]) != of_people(clustering.params["features"]):
        return {}  # what was said of a kind of session is not thereby said of a kind of person
    sample = ClusterFigures.read(clustering.folder).sample
    model = ClusterModel.from_json(json.loads(earlier.files["model.json"].read_text(encoding="utf-8")))
    before = pd.Series(nearest(model, sample)).map(grouping(then))
    return match(sample["cluster"].map(grouping(personae)), before, sample["weight"], then)
